# The same tests on the host target, and on a GPU that the ranks share.
set(places host)
if(NOT STENCILKIT_NO_GPU)
  list(APPEND places gpu)
endif()

# Open MPI asks for these to run more ranks than cores, and in a container.
set(permissions OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
                OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
function(stencilkit_mpi_test place name ranks program)
  add_test(NAME "${place}: ${name} on ${ranks} ranks"
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties("${place}: ${name} on ${ranks} ranks" PROPERTIES LABELS "${place};mpi" ENVIRONMENT "${permissions}"
                       PROCESSORS ${ranks} TIMEOUT 300 SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

foreach(place IN LISTS places)
  stencilkit_program(${place}_mpi_tests main.cpp slabs_test.cu ../support/storage.cpp)
  target_link_libraries(${place}_mpi_tests PRIVATE reference Catch2::Catch2 MPI::MPI_CXX)
  target_include_directories(${place}_mpi_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${place}_mpi_tests PRIVATE STENCILKIT_TEST_ON_GPU=$<STREQUAL:${place},gpu>)
  target_compile_options(${place}_mpi_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  if(STENCILKIT_NO_GPU)
    target_compile_options(${place}_mpi_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
  endif()
  stencilkit_host_pass_only(${place}_mpi_tests)
  foreach(ranks RANGE 1 4)
    stencilkit_mpi_test(${place} slabs ${ranks} ${place}_mpi_tests)
  endforeach()
endforeach()

stencilkit_mpi_test(host "CUDA support switched off" 2 host_mpi_tests [cuda_off])
set_property(TEST "host: CUDA support switched off on 2 ranks" APPEND PROPERTY ENVIRONMENT OMPI_MCA_opal_cuda_support=0)

if(NOT STENCILKIT_NO_GPU)
  stencilkit_mpi_test(gpu heat_mpi 3 heat_mpi)
  if(NOT "$ENV{STENCILKIT_REQUIRE_GPU}" STREQUAL "1")
    set_tests_properties("gpu: heat_mpi on 3 ranks" PROPERTIES SKIP_REGULAR_EXPRESSION "no usable GPU")
  endif()
endif()
