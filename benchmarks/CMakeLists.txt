stencilkit_need_benchmark()
find_package(CUDAToolkit REQUIRED)

if(STENCILKIT_NO_GPU)
  set(CMAKE_CUDA_FLAGS_RELEASE "-DNDEBUG -fdevice-syntax-only")
endif()

stencilkit_program(benchmarks blurs.cu cliffs.cu composing.cu cpu_target.cu differences.cu filters.cu folds.cu graphs.cu harness.cu host_costs.cu layouts.cu main.cu matches.cu plain_windows.cu shapes.cu sobel.cu solvers.cu unweighted.cu wide.cu)
target_link_libraries(benchmarks PRIVATE benchmark::benchmark)

if(TARGET CUDA::nppif)
  target_sources(benchmarks PRIVATE npp.cu npp_matches.cu)
  target_compile_definitions(benchmarks PRIVATE STENCILKIT_WITH_NPP)
  target_link_libraries(benchmarks PRIVATE CUDA::nppif CUDA::nppim CUDA::nppist CUDA::nppc)
else()
  message(STATUS "NPP was not found, so the benchmarks have no npp rows")
endif()

stencilkit_host_pass_only(benchmarks harness.cuh)

add_subdirectory(everyday)
add_subdirectory(planner_sweep)
