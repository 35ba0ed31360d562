# A user's project. HOW says in which way it gets the library, and FROM where that is.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CUDA)

if(HOW STREQUAL "find_package")
  find_package(stencilkit 0.1 REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
elseif(HOW STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(stencilkit GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(stencilkit)
else()
  add_subdirectory(${FROM} stencilkit)
endif()

add_executable(consumer small.cu)
target_link_libraries(consumer PRIVATE stencilkit::stencilkit)
