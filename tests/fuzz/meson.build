fuzz_deps = [spinir_pipe_dep, test_support_dep]
fuzz = static_library('fuzz', files('damage.cpp', 'fuzzer.cpp', 'readers.cpp'), dependencies: fuzz_deps)
fuzz_test = executable('fuzz-test', 'fuzz_test.cpp', link_with: fuzz, dependencies: [fuzz_deps, vtn_cases_dep, gtest_dep])
test('fuzz', fuzz_test, protocol: 'gtest', timeout: 300)

if cpp.get_id() == 'clang'
  executable('fuzzer', link_whole: fuzz, link_args: '-fsanitize=fuzzer', dependencies: fuzz_deps, build_by_default: false)
endif
