# How our own programs are compiled. None of this reaches a user of the library.

# `native` fails where there is no GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
  if(no_gpu)
    set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "CUDA architectures")
  else()
    set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "CUDA architectures")
  endif()
endif()
enable_language(C CXX CUDA)

add_library(stencilkit_warnings INTERFACE)
target_compile_features(stencilkit_warnings INTERFACE cxx_std_17)
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)  # as g++ means it
if(STENCILKIT_WERROR)
  list(APPEND warnings -Werror)
  target_compile_options(stencilkit_warnings INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
foreach(warning IN LISTS warnings)
  target_compile_options(stencilkit_warnings INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${warning})
endforeach()

function(stencilkit_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE stencilkit::stencilkit stencilkit_warnings)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
