# Tests that run a compiler: what must compile, what must not, and users' projects.
set(include_dir ${PROJECT_SOURCE_DIR}/include)
set(nvcc ${CMAKE_CUDA_COMPILER} -std=c++17 -I${include_dir})

# These need only the front end.
set(front_end --ptx -fdevice-syntax-only -Werror=all-warnings)
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${include_dir} ${include_dir}/stencilkit/*.cuh)
list(FILTER headers EXCLUDE REGEX "benchmark|mpi")  # these need more than the toolkit
foreach(header IN LISTS headers)
  add_test(NAME "compiles alone: ${header}" COMMAND ${nvcc} -x cu ${front_end}
           --pre-include ${header} /dev/null -o /dev/null)
endforeach()

# Without a GPU, clang builds the examples, and they leave out their calls on it.
if(STENCILKIT_NO_GPU)
  add_test(NAME "compiles: the demo's operation" COMMAND ${nvcc} ${front_end} -I${PROJECT_SOURCE_DIR}/examples
           ${PROJECT_SOURCE_DIR}/examples/filter/operations/sobel.cu -o /dev/null)
endif()

# It stops at the device's code, unless a further argument names another phase.
function(stencilkit_misuse mistake name message)
  list(APPEND ARGN --ptx)
  list(GET ARGN 0 phase)
  add_test(NAME "does not compile: ${name}"
           COMMAND ${nvcc} ${phase} --extended-lambda -DMISTAKE=${mistake} ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cu -o /dev/null)
  set_tests_properties("does not compile: ${name}" PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
set(and_no_other ".*\n1 error detected")
stencilkit_misuse(1 "a lambda stencil on the host" "the host needs a struct${and_no_other}")
stencilkit_misuse(2 "a __device__ lambda generator on the host" "the host needs a struct${and_no_other}")
stencilkit_misuse(3 "a host-only functor on the GPU" "error: calling a __host__ function")
stencilkit_misuse(4 "a host-only operation on the GPU" "error: calling a constexpr __host__ function")
stencilkit_misuse(5 "a host-only fold on the GPU" "error: calling a __host__ function")
stencilkit_misuse(6 "a host-only distance on the GPU" "error: calling a __host__ function")
stencilkit_misuse(7 "a host-only map on the GPU" "error: calling a __host__ function")
stencilkit_misuse(8 "a functor that holds a vector on the GPU" "cannot own memory${and_no_other}")
stencilkit_misuse(9 "a __device__ operator on the host" "error: calling a __device__ function" --cuda)
stencilkit_misuse(10 "a host-only functor on slabs" "error: calling a __host__ function")
add_test(NAME "does not compile: wrong calls, each with its own message"
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check_messages ${CMAKE_CURRENT_SOURCE_DIR}/misuse/calls.cu ${nvcc} --ptx)

# Each card with one toolkit and one standard. Those that stop at a cubin skip the host's code.
# These kernels never run, so they need not be optimised.
set(strict -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Wshadow,-Wconversion,-Werror)
set(and_host -c -Xcompiler=-fsyntax-only)
set(no_half_operators -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__
                      -D__CUDA_NO_BFLOAT16_CONVERSIONS__ --expt-relaxed-constexpr)
function(stencilkit_compiles name compiler)
  add_test(NAME "compiles for ${name}" COMMAND ${compiler} ${ARGN} --Ofast-compile=max ${strict} -I${include_dir}
           ${CMAKE_CURRENT_SOURCE_DIR}/consumer/every_kernel.cu -o /dev/null)
  set_tests_properties("compiles for ${name}" PROPERTIES COST 40)  # long tests start first, so that none ends alone
endfunction()
# `./run kernels check` generates the code, so in CI these need only the front end.
stencilkit_compiles("sm_75, in C++20" ${CMAKE_CUDA_COMPILER} -arch=sm_75 -std=c++20 -fdevice-syntax-only ${and_host})
set(older_nvcc "$ENV{STENCILKIT_OLDER_NVCC}")
if(older_nvcc)
  stencilkit_compiles("sm_80, in C++17 with the older toolkit" ${older_nvcc} -arch=sm_80 -std=c++17 -fdevice-syntax-only ${and_host})
  stencilkit_compiles("sm_90, in C++20 with the older toolkit" ${older_nvcc} -arch=sm_90 -std=c++20 ${front_end})
  stencilkit_compiles("sm_120, with PyTorch's flags" ${CMAKE_CUDA_COMPILER} -arch=sm_120 ${no_half_operators} ${front_end})
else()
  stencilkit_compiles("sm_80, with PyTorch's flags" ${CMAKE_CUDA_COMPILER} -arch=sm_80 ${no_half_operators} --cubin)
  stencilkit_compiles("sm_120, in C++17" ${CMAKE_CUDA_COMPILER} -arch=sm_120 -std=c++17 ${front_end})
endif()

foreach(how find_package FetchContent add_subdirectory nvcc)
  add_test(NAME "consumer: ${how}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/try ${how} ${CMAKE_CUDA_COMPILER})
  set_tests_properties("consumer: ${how}" PROPERTIES COST 10)
endforeach()

# A snippet that names a header which is not here is left out.
find_path(STENCILKIT_OPENCV opencv2/core/cuda.hpp PATH_SUFFIXES opencv4 opencv5)
set(other_headers ${MPI_CXX_INCLUDE_DIRS} "$<TARGET_PROPERTY:benchmark::benchmark,INTERFACE_INCLUDE_DIRECTORIES>")
if(STENCILKIT_OPENCV)
  list(APPEND other_headers ${STENCILKIT_OPENCV})
endif()
# Only an upgrade step of CHANGELOG.md may change the snippets of 0.1.0. In one file, the manuals share their kernels.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${CMAKE_CURRENT_SOURCE_DIR}/released/manual/*.md)
set(name "compiles: the snippets of this manual and of the released one")
add_test(NAME ${name} COMMAND_EXPAND_LISTS
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/compile_snippets ${pages} -- ${nvcc} ${front_end} --extended-lambda
                 "-I$<JOIN:${other_headers},;-I>")
set_tests_properties(${name} PROPERTIES COST 30)
