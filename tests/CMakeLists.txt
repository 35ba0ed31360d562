stencilkit_need_catch2()
stencilkit_need_benchmark()
include(Catch)
find_package(CUDAToolkit REQUIRED)
find_package(OpenMP COMPONENTS CXX)
find_package(Threads REQUIRED)

# Assertions stay on. The host side of a test is not worth optimising; kernels are optimised regardless.
set(CMAKE_CUDA_FLAGS_RELEASE "")

# Compiled twice: for the GPU, and for the host target and the emulator under the sanitizers.
set(everywhere
  algorithm/adjacent_difference_test.cu
  algorithm/best_match_test.cu
  algorithm/iterate_test.cu
  algorithm/match_batch_test.cu
  algorithm/match_bytes_test.cu
  algorithm/match_wider_test.cu
  algorithm/measure_test.cu
  algorithm/reduce_test.cu
  algorithm/tune_test.cu
  examples/composing_programs_test.cpp
  examples/match_program_test.cpp
  examples/programs_test.cpp
  launch/fields_test.cu
  launch/generate_test.cu
  launch/stacks_test.cu
  ops/box_test.cu
  ops/correlate_test.cu
  ops/derivatives_test.cu
  ops/gaussian_test.cu
  ops/known_answers_test.cu
  ops/median_test.cu
  ops/morphology_test.cu
  ops/run_time_weights_test.cu
  ops/separable_test.cu
  ops/sobel_test.cu
  ops/squared_distance_test.cu
  strategy/bricks_test.cu
  strategy/chain_test.cu
  strategy/fold_test.cu
  strategy/functor_forms_test.cu
  strategy/grids_test.cu
  strategy/pipeline_test.cu
  strategy/shapes_test.cu
  strategy/sources_and_sinks_test.cu
  strategy/stride_and_full_test.cu
  support/storage.cpp)

add_library(reference STATIC support/field_reference.cpp support/match_reference.cpp support/reference.cpp)
target_include_directories(reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reference PRIVATE stencilkit_warnings)

function(stencilkit_tests place on_gpu)
  set(name ${place}_tests)
  if(on_gpu AND STENCILKIT_NO_GPU)
    list(FILTER everywhere EXCLUDE REGEX "\\.cu$")
  endif()
  stencilkit_program(${name} ${everywhere} ${ARGN})
  add_dependencies(${name} filter bilateral blur_rgba_doubles custom_stencil counts_from_offsets match match_regions
    harris_corners heat life poisson unsharp_mask wave variants cpu_vs_gpu)
  target_link_libraries(${name} PRIVATE reference picture Catch2::Catch2WithMain Threads::Threads)
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE
    STENCILKIT_TEST_ON_GPU=${on_gpu} STENCILKIT_EXAMPLES_DIR="$<TARGET_FILE_DIR:filter>")
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  if(STENCILKIT_NO_GPU)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
  endif()
  catch_discover_tests(${name} TEST_PREFIX "${place}: " PROPERTIES LABELS ${place} SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

stencilkit_tests(gpu 1 benchmark_test.cu launch/large_test.cu launch/scratch_test.cu launch/streams_test.cu launch/texture_test.cu
  strategy/own_kernels_test.cu)
target_link_libraries(gpu_tests PRIVATE benchmark::benchmark)
stencilkit_tests(host 0 algorithm/match_plan_test.cu core/core_test.cu examples/picture_test.cpp launch/field_refusals_test.cu launch/planner_test.cu launch/refusals_test.cu
  ops/parameters_test.cu support/nvtx_spy.cpp)

if(TARGET CUDA::nppist)
  target_sources(gpu_tests PRIVATE algorithm/match_npp_test.cu)
  target_link_libraries(gpu_tests PRIVATE CUDA::nppist CUDA::nppc)
endif()

# The checks that are left out cost much compile time, and AddressSanitizer stops what they would.
foreach(flag -fsanitize=address -fsanitize=undefined -fno-sanitize=null -fno-sanitize=pointer-overflow -fno-sanitize=vptr
             -fno-sanitize-recover=all ${OpenMP_CXX_FLAGS})
  target_compile_options(host_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${flag})
  target_link_options(host_tests PRIVATE ${flag})
endforeach()

if(STENCILKIT_NO_GPU AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  include(clang_host_pass.cmake)
  stencilkit_clang_host_pass(host_tests support/sweep.cuh)
endif()

set(include_dir ${PROJECT_SOURCE_DIR}/include)
set(nvcc ${CMAKE_CUDA_COMPILER} -std=c++17 -I${include_dir})

# These need only the front end.
set(front_end --ptx -fdevice-syntax-only -Werror=all-warnings)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${include_dir} ${include_dir}/*.cuh)
list(FILTER headers EXCLUDE REGEX benchmark)  # Google Benchmark may have no installed header
list(FILTER headers EXCLUDE REGEX "/(launch|strategy|timing)/")  # of these, a user includes only the next line's
list(APPEND headers stencilkit/launch/apply.cuh stencilkit/launch/generate.cuh stencilkit/launch/texture.cuh stencilkit/strategy/block_tile.cuh)
foreach(header IN LISTS headers)
  add_test(NAME "compiles alone: ${header}" COMMAND ${nvcc} -x cu ${front_end}
           --pre-include ${header} /dev/null -o /dev/null)
endforeach()

add_test(NAME "compiles for sm_75: tensor cores" COMMAND ${nvcc} -arch=sm_75 --cubin -I${PROJECT_SOURCE_DIR}/examples
         ${PROJECT_SOURCE_DIR}/examples/match_regions.cu -o /dev/null)

foreach(page composing measuring)
  add_test(NAME "compiles: docs/${page}.md"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/compile_snippets ${PROJECT_SOURCE_DIR}/docs/${page}.md ${nvcc} ${front_end})
endforeach()

add_test(NAME "report: tables, plots and refusals" COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/report/report_test.py)

function(stencilkit_misuse mistake name message)
  add_test(NAME "does not compile: ${name}"
           COMMAND ${nvcc} --ptx --extended-lambda -DMISTAKE=${mistake} ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cu -o /dev/null)
  set_tests_properties("does not compile: ${name}" PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
set(and_no_other ".*\n1 error detected")
stencilkit_misuse(1 "a functor with no reach" "declares how far it looks${and_no_other}")
stencilkit_misuse(2 "a call operator that is not const" "a functor needs template${and_no_other}")
stencilkit_misuse(3 "channel counts that differ" "need the same channel count${and_no_other}")
stencilkit_misuse(4 "a lambda stencil on the host" "the host needs a struct${and_no_other}")
stencilkit_misuse(5 "a __device__ lambda generator on the host" "the host needs a struct${and_no_other}")
stencilkit_misuse(6 "a host-only functor on the GPU" "error: calling a __host__ function")
stencilkit_misuse(7 "a host-only operation on the GPU" "error: calling a constexpr __host__ function")
stencilkit_misuse(8 "a fold whose sum changes type" "step returns the type that init does${and_no_other}")
stencilkit_misuse(9 "a host-only fold on the GPU" "error: calling a __host__ function")
stencilkit_misuse(10 "a host-only distance on the GPU" "error: calling a __host__ function")
stencilkit_misuse(11 "a pattern of another type" "a view of the image's pixel type.*${and_no_other}")
stencilkit_misuse(12 "a reach along z on an image" "reaches along z needs 3-D views${and_no_other}")
stencilkit_misuse(13 "fewer fields than reaches" "one reach for each field of src${and_no_other}")
stencilkit_misuse(14 "a host-only map on the GPU" "error: calling a __host__ function")
stencilkit_misuse(15 "a block that is not whole warps" "a block is whole warps${and_no_other}")

foreach(how find_package FetchContent add_subdirectory)
  add_test(NAME "consumer: ${how}" COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${CMAKE_CURRENT_BINARY_DIR}/consumer/${how}
    --build-generator ${CMAKE_GENERATOR}
    --build-options -DHOW=${how} -DLIBRARY=${PROJECT_SOURCE_DIR} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}
    --test-command consumer)
endforeach()
