# Plots the two tables of spinir-bench --tsv OURS --mesa-tsv MESA.
# Usage: gnuplot -c benchmarks/plot.gnuplot OURS MESA > docs/beside-mesa.png
set terminal pngcairo size 900,420 font ",10"
set datafile separator tab
set multiplot layout 1,2
set logscale xy
set xrange [1:1e4]
set yrange [0.3:1e4]
set xlabel "Mesa, µs"
set ylabel "spinir, µs"
set key top left reverse Left
both = sprintf("< paste '%s' '%s'", ARG1, ARG2)
titles = "Translating 'Translating and optimising'"
do for [step = 1:2] {
  set title word(titles, step)
  plot both skip 1 using (column(12 + step) / 1e3):(column(4 + step) / 1e3) \
         with points pointtype 7 pointsize 0.35 linecolor "#a01f77b4" title "an entry point", \
       x linecolor "gray" title "as fast as Mesa", \
       x / (5 * step) linecolor "#d62728" title sprintf("%d times as fast", 5 * step)
}
