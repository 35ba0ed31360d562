stencilkit_need_catch2()
stencilkit_need_benchmark()
include(Catch)
find_package(CUDAToolkit REQUIRED)
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  set(openmp ${OpenMP_CXX_FLAGS})
endif()
find_package(PNG REQUIRED)
find_package(JPEG QUIET)
find_package(TIFF QUIET)
find_package(Threads REQUIRED)

# Assertions stay on. The host side of a test is not worth optimising; kernels are optimised regardless.
set(CMAKE_CUDA_FLAGS_RELEASE "")

# Compiled twice: for the GPU, and for the host target and the emulator under the sanitizers.
set(everywhere
  calls/adjacent_difference_test.cu
  calls/best_match_test.cu
  calls/best_matches_test.cu
  calls/field_steps_test.cu
  calls/fields_test.cu
  calls/generate_test.cu
  calls/iterate_test.cu
  calls/layouts_test.cu
  calls/lists_test.cu
  calls/match_batch_test.cu
  calls/piece_test.cu
  calls/reduce_test.cu
  calls/stacks_test.cu
  calls/until_test.cu
  core/arguments_test.cu
  core/complex_test.cu
  core/functor_forms_test.cu
  core/gaps_test.cu
  engines/bricks_test.cu
  engines/cells_test.cu
  engines/chain_test.cu
  engines/chords_test.cu
  engines/fft_test.cu
  engines/fold_test.cu
  engines/gather_test.cu
  engines/grids_test.cu
  engines/march_test.cu
  engines/match_bytes_test.cu
  engines/match_fft_test.cu
  engines/match_wider_test.cu
  engines/narrow_test.cu
  engines/pipeline_test.cu
  engines/shapes_test.cu
  engines/small_images_test.cu
  engines/stride_and_full_test.cu
  engines/strip_test.cu
  engines/tensor_test.cu
  examples/composing_programs_test.cpp
  examples/filter_alpha_test.cpp
  examples/match_program_test.cpp
  examples/programs_test.cpp
  graph/graph_calls_test.cu
  graph/over_shifts_test.cu
  graph/pixel_types_test.cu
  graph/random_graphs_test.cu
  graph/resampling_test.cu
  measure/measure_test.cu
  measure/tune_test.cu
  memory/sources_and_sinks_test.cu
  misuse/at_run_time_test.cpp
  ops/box_test.cu
  ops/correlate_test.cu
  ops/derivatives_test.cu
  ops/float_extremes_test.cu
  ops/gaussian_test.cu
  ops/known_answers_test.cu
  ops/median_test.cu
  ops/morphology_test.cu
  ops/opening_test.cu
  ops/rank_test.cu
  ops/run_time_weights_test.cu
  ops/separable_test.cu
  ops/sobel_test.cu
  ops/squared_distance_test.cu
  ops/volume_weights_test.cu
  plan/toy_engine_test.cu
  stress/algorithms.cu
  stress/folds.cu
  stress/graphs.cu
  stress/layouts.cu
  stress/matches.cu
  stress/stress_test.cu
  stress/wide.cu
  stress/windows.cu
  support/storage.cpp)

add_library(reference STATIC support/field_reference.cpp support/graph_reference.cpp support/harsh_reference.cpp support/match_reference.cpp support/reference.cpp)
target_include_directories(reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reference PRIVATE stencilkit_warnings)

stencilkit_program(at_run_time misuse/at_run_time.cu)
target_compile_options(at_run_time PRIVATE -O2 -DNDEBUG $<$<BOOL:${STENCILKIT_NO_GPU}>:-fdevice-syntax-only>)

function(stencilkit_tests place on_gpu)
  set(name ${place}_tests)
  if(on_gpu AND STENCILKIT_NO_GPU)
    list(FILTER everywhere EXCLUDE REGEX "\\.cu$")
  endif()
  stencilkit_program(${name} ${everywhere} ${ARGN})
  add_dependencies(${name} at_run_time filter bilateral blur_rgba_doubles custom_stencil counts_from_offsets match match_regions
    decimate fdtd guided_filter harris_corners heat hillshade lattice_boltzmann life multigrid poisson pyramid_blend unsharp_mask wave variants cpu_vs_gpu)
  target_link_libraries(${name} PRIVATE reference common Catch2::Catch2WithMain Threads::Threads)
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE
    STENCILKIT_TEST_ON_GPU=${on_gpu} STENCILKIT_EXAMPLES_DIR="$<TARGET_FILE_DIR:filter>"
    STENCILKIT_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  if(STENCILKIT_NO_GPU)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
  endif()
  set(properties LABELS ${place} SKIP_REGULAR_EXPRESSION "SKIPPED:")
  catch_discover_tests(${name} TEST_SPEC "~[stress]" TEST_PREFIX "${place}: " PROPERTIES ${properties})
  # These have threads of their own, and watch the memory of the whole card.
  catch_discover_tests(${name} TEST_SPEC "[stress]" TEST_PREFIX "${place}: " PROPERTIES ${properties} RUN_SERIAL ${on_gpu})
endfunction()

stencilkit_tests(gpu 1 measure/benchmark_test.cu calls/large_test.cu runtime/across_blocks_test.cu runtime/scratch_test.cu runtime/streams_test.cu runtime/texture_test.cu
  memory/own_kernels_test.cu engines/local_memory_test.cu)
target_link_libraries(gpu_tests PRIVATE benchmark::benchmark)
stencilkit_tests(host 0 plan/match_plan_test.cu core/core_test.cu examples/picture_test.cpp calls/field_refusals_test.cu plan/planner_test.cu calls/refusals_test.cu plan/h100_plans_test.cu plan/cards_test.cu
  examples/output_files_test.cpp examples/png_display_test.cpp examples/progress_test.cpp runtime/host_progress_test.cu
  ops/parameters_test.cu released/tune_lines_test.cu support/nvtx_spy.cpp)

if(JPEG_FOUND)
  target_sources(host_tests PRIVATE examples/jpeg_test.cpp)
endif()
if(TIFF_FOUND)
  target_sources(host_tests PRIVATE examples/tiff_test.cpp)
endif()

if(TARGET CUDA::nppist)
  target_sources(gpu_tests PRIVATE engines/match_npp_test.cu)
  target_link_libraries(gpu_tests PRIVATE CUDA::nppist CUDA::nppc)
endif()

stencilkit_host_pass_only(gpu_tests support/sweep.cuh)

# Before sm_80, lanes take their least and greatest values in another way.
if(NOT STENCILKIT_NO_GPU)
  stencilkit_program(sm75_tests ops/median_test.cu support/storage.cpp)
  set_target_properties(sm75_tests PROPERTIES CUDA_ARCHITECTURES 75-virtual)
  target_link_libraries(sm75_tests PRIVATE reference Catch2::Catch2WithMain)
  target_include_directories(sm75_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(sm75_tests PRIVATE STENCILKIT_TEST_ON_GPU=1)
  catch_discover_tests(sm75_tests TEST_PREFIX "gpu, built for sm_75: " PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "SKIPPED:")
endif()

# The checks that are left out cost much compile time, and AddressSanitizer stops what they would.
foreach(flag -fsanitize=address -fsanitize=undefined -fno-sanitize=null -fno-sanitize=pointer-overflow -fno-sanitize=vptr
             -fno-sanitize-recover=all ${openmp})
  target_compile_options(host_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${flag})
  target_link_options(host_tests PRIVATE ${flag})
endforeach()

# Every test starts the program anew, and relocating the sanitizers' tables would slow each.
target_link_options(host_tests PRIVATE -no-pie)

# g++ leaves this check off too.
target_compile_options(host_tests PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fsanitize-address-use-after-return=never>)
stencilkit_host_pass_only(host_tests support/sweep.cuh <stencilkit/stencilkit.cuh>)

# The tests of the built-ins instantiate many templates alike, so they compile faster as one file.
if(STENCILKIT_NO_GPU)
  set(built_ins ${everywhere})
  list(FILTER built_ins INCLUDE REGEX "^ops/")
  set_source_files_properties(${built_ins} PROPERTIES UNITY_GROUP ops)
  set_target_properties(host_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()

# It is a program of its own, because its header of asynchronous copies takes the place of the library's.
stencilkit_program(barrier_tests gpu/barriers_test.cu gpu/fibers.cpp)
target_include_directories(barrier_tests BEFORE PRIVATE gpu/late_copies)
target_link_libraries(barrier_tests PRIVATE Catch2::Catch2WithMain)
target_compile_definitions(barrier_tests PRIVATE STENCILKIT_INCLUDE_DIR="${PROJECT_SOURCE_DIR}/include")
target_compile_options(barrier_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
stencilkit_host_pass_only(barrier_tests)
catch_discover_tests(barrier_tests TEST_PREFIX "host: " PROPERTIES LABELS host)

if(MPI_CXX_FOUND)
  add_subdirectory(mpi)
else()
  message(STATUS "MPI was not found, so slabs are not tested")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(netpbm_fuzzer fuzz/netpbm_fuzzer.cpp ${PROJECT_SOURCE_DIR}/examples/picture/netpbm.cpp)
  target_include_directories(netpbm_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(netpbm_fuzzer PRIVATE stencilkit_warnings)
  target_compile_options(netpbm_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(netpbm_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus)
  add_test(NAME "fuzz: the PGM reader" COMMAND netpbm_fuzzer -seed=1 -runs=200000 -max_len=256 -malloc_limit_mb=16
           -rss_limit_mb=1024 corpus ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/netpbm)
endif()

# CTest would look for python3 before it changes the PATH.
add_test(NAME "report: tables, plots and refusals" COMMAND env python3 ${CMAKE_CURRENT_SOURCE_DIR}/report/report_test.py)

set_tests_properties("report: tables, plots and refusals" PROPERTIES SKIP_REGULAR_EXPRESSION "No module named 'matplotlib'"
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/python/bin)

stencilkit_program(wide peers/wide.cu)
stencilkit_host_pass_only(wide)
target_compile_options(wide PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
set(name "peers: wide work against SciPy and OpenCV")
add_test(NAME ${name} COMMAND env python3 ${CMAKE_CURRENT_SOURCE_DIR}/peers/wide_test.py $<TARGET_FILE:wide>)
set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "No module named '?(scipy|cv2|numpy)" COST 20
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/python/bin)

# PyTorch compiles the extension itself, into the build folder.
if(NOT STENCILKIT_NO_GPU)
  set(name "pytorch: the extension, against SciPy and OpenCV")
  add_test(NAME ${name} COMMAND python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/pytorch)
  set_tests_properties(${name} PROPERTIES LABELS pytorch PROCESSORS 5 TIMEOUT 3600
                       ENVIRONMENT TORCH_EXTENSIONS_DIR=${CMAKE_CURRENT_BINARY_DIR}/pytorch)
  if(NOT "$ENV{STENCILKIT_REQUIRE_GPU}" STREQUAL "1")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "No module named '?(pytest|torch|scipy|cv2|numpy)")
  endif()
endif()

include(compiler_checks.cmake)
