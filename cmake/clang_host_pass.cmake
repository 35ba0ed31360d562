# Has the C++ compiler, which must be clang, build a target's CUDA files. For code that launches no kernel, its host
# pass with a precompiled header takes a third of the time that nvcc does.
macro(stencilkit_clang_host_pass target header)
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
                         -isystem${toolkit}/include/cccl -O0 -UNDEBUG
                         -fsanitize-address-use-after-return=never)  # which g++ leaves off too
  target_precompile_headers(${target} PRIVATE ${header})
  list(REMOVE_ITEM CMAKE_CXX_COMPILE_OPTIONS_CREATE_PCH -x c++-header)
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endmacro()
