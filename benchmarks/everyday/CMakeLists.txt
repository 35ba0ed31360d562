# Its kernels take minutes to compile, so it is built only when asked for.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)

stencilkit_program(everyday ../harness.cu)
target_link_libraries(everyday PRIVATE benchmark::benchmark_main)

foreach(case RANGE 7)
  add_library(everyday_case_${case} OBJECT calls.cu)
  target_compile_definitions(everyday_case_${case} PRIVATE CASE=${case})
  target_include_directories(everyday_case_${case} PRIVATE ..)
  target_link_libraries(everyday_case_${case} PRIVATE stencilkit::stencilkit stencilkit_warnings benchmark::benchmark)
  target_link_libraries(everyday PRIVATE everyday_case_${case})
endforeach()
