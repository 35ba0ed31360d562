# Without a GPU no kernel runs. Then clang, if it is the C++ compiler, builds a target's CUDA files by its host pass
# alone, which takes a third of the time that nvcc does. Further arguments name headers to precompile.
macro(stencilkit_host_pass_only target)
  if(STENCILKIT_NO_GPU AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      if(source MATCHES "\\.cu$")
        set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
      else()
        set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()

    cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
    target_compile_options(${target} PRIVATE -xcuda --cuda-host-only --cuda-path=${toolkit} -Wno-unknown-cuda-version
                           -isystem${toolkit}/include/cccl -O0 -UNDEBUG)
    if(${ARGC} GREATER 1)
      target_precompile_headers(${target} PRIVATE ${ARGN})
      list(REMOVE_ITEM CMAKE_CXX_COMPILE_OPTIONS_CREATE_PCH -x c++-header)
    endif()
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
endmacro()
