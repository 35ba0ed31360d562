stencilkit_need_png()

add_library(picture STATIC picture/netpbm.cpp picture/picture.cpp picture/png.cpp)
target_include_directories(picture PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(picture PRIVATE PNG::PNG stencilkit_warnings)

stencilkit_program(filter filter/main.cpp filter/options.cpp filter/run.cu)
target_link_libraries(filter PRIVATE picture)

stencilkit_program(custom_stencil custom_stencil.cu)
stencilkit_program(counts_from_offsets counts_from_offsets.cu)
