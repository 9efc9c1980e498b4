sphinx = find_program('sphinx-build', required: get_option('man_pages'))
if sphinx.found()
  pages = ['spirv2nir', 'spinir-run', 'spinir-bench']
  sources = []
  outputs = []
  foreach page : pages
    sources += page + '.rst'
    outputs += page + '.1'
  endforeach
  custom_target(
    input: sources,
    output: outputs,
    command: [sphinx, '--quiet', '--builder=man', '--doctree-dir=@PRIVATE_DIR@', '@CURRENT_SOURCE_DIR@', '@OUTDIR@'],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
