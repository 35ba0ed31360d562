# Its kernels take minutes to compile, so it is built only when asked for.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)

stencilkit_program(planner_sweep main.cu)
target_include_directories(planner_sweep PRIVATE ..)
target_link_libraries(planner_sweep PRIVATE benchmark::benchmark)

foreach(case RANGE 19)
  add_library(planner_case_${case} OBJECT cases.cu)
  target_compile_definitions(planner_case_${case} PRIVATE CASE=${case})
  target_include_directories(planner_case_${case} PRIVATE ..)
  target_link_libraries(planner_case_${case} PRIVATE stencilkit::stencilkit stencilkit_warnings benchmark::benchmark)
  target_link_libraries(planner_sweep PRIVATE planner_case_${case})
endforeach()
