find_package(CUDAToolkit REQUIRED)
find_package(OpenMP COMPONENTS CXX)
find_package(Threads REQUIRED)

# -O3 would double the time that the filters' host code takes to compile. Kernels are optimised regardless.
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
if(STENCILKIT_NO_GPU)
  set(CMAKE_CUDA_FLAGS_RELEASE "-DNDEBUG -DSTENCILKIT_NO_GPU -fdevice-syntax-only")
endif()

add_library(picture STATIC picture/depth.cpp picture/netpbm.cpp picture/orientation.cpp picture/output.cpp picture/picture.cpp)
target_include_directories(picture PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(picture PRIVATE stencilkit_warnings)

# A format whose library is missing is refused at run time, so the demo needs none of them.
foreach(format PNG JPEG TIFF)
  find_package(${format})
  if(${format}_FOUND)
    string(TOLOWER ${format} file)
    target_sources(picture PRIVATE picture/${file}.cpp)
    target_compile_definitions(picture PRIVATE STENCILKIT_WITH_${format})
    target_link_libraries(picture PRIVATE ${format}::${format})
  endif()
endforeach()

add_library(common STATIC common/command_line.cpp common/progress.cpp common/target.cu)
target_link_libraries(common PUBLIC picture PRIVATE stencilkit_warnings Threads::Threads)

# With OpenMP, sk::host uses every core.
add_library(on_every_core INTERFACE)
target_link_libraries(on_every_core INTERFACE stencilkit::stencilkit stencilkit_warnings common)
if(OpenMP_CXX_FOUND)
  target_compile_options(on_every_core INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fopenmp>)
  target_link_libraries(on_every_core INTERFACE OpenMP::OpenMP_CXX)
endif()
# Without a GPU, only these programs are worth optimising. Their loops need the vectoriser, which -O1 and -O2 leave out.
target_compile_options(on_every_core INTERFACE $<$<AND:$<BOOL:${STENCILKIT_NO_GPU}>,$<COMPILE_LANGUAGE:CUDA>>:-O1>
                       $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ftree-vectorize,-fpeel-loops,-fstrict-aliasing>)

# Without a GPU, clang compiles a program in half of nvcc's time. It must take all of one, as the two mangle some names
# differently.
macro(stencilkit_host_program target)
  stencilkit_host_pass_only(${target})
  target_compile_options(${target} PRIVATE $<$<AND:$<BOOL:${STENCILKIT_NO_GPU}>,$<COMPILE_LANG_AND_ID:CXX,Clang>>:-O2
                         -fno-unroll-loops -DSTENCILKIT_NO_GPU>)
endmacro()

# `filter` has every operation. The demo builds `filter_FAMILY`, which has one family of them.
add_library(filter_main OBJECT filter/alpha.cpp filter/main.cpp filter/numbers.cpp filter/options.cpp filter/run.cu)
target_link_libraries(filter_main PUBLIC on_every_core)
stencilkit_host_program(filter_main)
add_executable(filter)
target_link_libraries(filter PRIVATE filter_main)
foreach(family box edges gaussian hats median morphology opening sobel weights)
  add_library(${family}_operations OBJECT filter/operations/${family}.cu)
  target_link_libraries(${family}_operations PRIVATE on_every_core)
  stencilkit_host_program(${family}_operations)
  target_link_libraries(filter PRIVATE ${family}_operations)
  add_executable(filter_${family} EXCLUDE_FROM_ALL)
  target_link_libraries(filter_${family} PRIVATE filter_main ${family}_operations)
endforeach()

set(searches match/any.cu match/colour_bytes.cu match/grey_bytes.cu)
if(STENCILKIT_NO_GPU)  # with no kernels to generate, most of a file's time is the library's header
  list(TRANSFORM searches REPLACE ".+" "#include \"\\0\"\n")
  file(GENERATE OUTPUT searches.cu CONTENT "$<JOIN:${searches},>")
  set(searches ${CMAKE_CURRENT_BINARY_DIR}/searches.cu)
endif()
stencilkit_program(match ${searches} match/grey.cpp match/main.cpp match/pictures.cpp)
target_link_libraries(match PRIVATE on_every_core)
stencilkit_host_program(match)

stencilkit_program(cpu_vs_gpu cpu_vs_gpu.cu)
target_link_libraries(cpu_vs_gpu PRIVATE common CUDA::cublas)
if(STENCILKIT_NO_GPU)
  target_compile_options(cpu_vs_gpu PRIVATE -O1)
endif()
stencilkit_host_program(cpu_vs_gpu)

# A tutorial runs only on a GPU. Without one, nvcc checks it and stops there.
function(stencilkit_tutorial source)
  cmake_path(GET source STEM name)
  if(STENCILKIT_NO_GPU)
    add_library(${name} OBJECT ${source})
    set_target_properties(${name} PROPERTIES CUDA_PTX_COMPILATION ON)
  else()
    add_executable(${name} ${source})
  endif()
  target_link_libraries(${name} PRIVATE stencilkit::stencilkit stencilkit_warnings ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

foreach(name bilateral blur_rgba_doubles counts_from_offsets custom_stencil match_regions variants composing/harris_corners
             composing/guided_filter composing/life composing/poisson composing/pyramid_blend
             composing/unsharp_mask composing/wave)
  stencilkit_tutorial(${name}.cu)
endforeach()
stencilkit_tutorial(composing/heat.cu picture)
stencilkit_tutorial(decimate.cu)
stencilkit_tutorial(hillshade.cu picture)
foreach(name fdtd lattice_boltzmann multigrid)
  stencilkit_tutorial(solvers/${name}.cu picture)
endforeach()
if(MPI_CXX_FOUND)
  stencilkit_tutorial(heat_mpi.cu MPI::MPI_CXX)
endif()
