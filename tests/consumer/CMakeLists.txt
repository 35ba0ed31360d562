# A user's project. HOW says in which way it gets the library.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CUDA)

if(HOW STREQUAL "find_package")
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${LIBRARY} -B ${PROJECT_BINARY_DIR}/library COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}/library --prefix ${PROJECT_BINARY_DIR}/prefix
                  COMMAND_ERROR_IS_FATAL ANY)
  find_package(stencilkit 0.1 REQUIRED PATHS ${PROJECT_BINARY_DIR}/prefix NO_DEFAULT_PATH)
elseif(HOW STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(stencilkit SOURCE_DIR ${LIBRARY})
  FetchContent_MakeAvailable(stencilkit)
else()
  add_subdirectory(${LIBRARY} stencilkit)
endif()

add_executable(consumer consumer.cu)
target_link_libraries(consumer PRIVATE stencilkit::stencilkit)
