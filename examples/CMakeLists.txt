stencilkit_need_png()
find_package(CUDAToolkit REQUIRED)

# -O3 would double the time that the filters' host code takes to compile. Kernels are optimised regardless.
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
if(STENCILKIT_NO_GPU)
  set(CMAKE_CUDA_FLAGS_RELEASE "-DNDEBUG -fdevice-syntax-only")
endif()

add_library(picture STATIC picture/netpbm.cpp picture/orientation.cpp picture/output.cpp picture/picture.cpp picture/png.cpp)
target_include_directories(picture PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(picture PRIVATE PNG::PNG stencilkit_warnings)

add_library(common STATIC common/command_line.cpp common/target.cu)
target_link_libraries(common PUBLIC picture PRIVATE stencilkit_warnings)

stencilkit_program(filter
  filter/operations/box.cu filter/operations/edges.cu filter/operations/gaussian.cu filter/operations/median.cu filter/operations/morphology.cu
  filter/operations/sobel.cu filter/operations/weights.cu
  filter/alpha.cpp filter/main.cpp filter/numbers.cpp filter/options.cpp filter/run.cu)
target_link_libraries(filter PRIVATE common)

stencilkit_program(match match/any.cu match/colour_bytes.cu match/grey_bytes.cu match/grey.cpp match/main.cpp match/pictures.cpp)
target_link_libraries(match PRIVATE common)

stencilkit_program(bilateral bilateral.cu)
stencilkit_program(blur_rgba_doubles blur_rgba_doubles.cu)
stencilkit_program(custom_stencil custom_stencil.cu)
stencilkit_program(counts_from_offsets counts_from_offsets.cu)
stencilkit_program(match_regions match_regions.cu)
stencilkit_program(variants variants.cu)

stencilkit_program(cpu_vs_gpu cpu_vs_gpu.cu)
target_link_libraries(cpu_vs_gpu PRIVATE common CUDA::cublas)

# Only these run without a GPU.
if(STENCILKIT_NO_GPU)
  set_property(TARGET filter match cpu_vs_gpu APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-O1>)
endif()

foreach(name harris_corners heat life poisson unsharp_mask wave)
  stencilkit_program(${name} composing/${name}.cu)
endforeach()
target_link_libraries(heat PRIVATE picture)

if(MPI_CXX_FOUND)
  stencilkit_program(heat_mpi heat_mpi.cu)
  target_link_libraries(heat_mpi PRIVATE MPI::MPI_CXX)
endif()
