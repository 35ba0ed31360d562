// Each translation unit compiles its own kernels, with its own flags, and registers them with its own CUDA runtime.
//
// The linker would merge the host code that launches them, and then one file's --use_fast_math would decide another's
// results. So every function from a public call to a kernel's address is static, or has this type among its arguments.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

namespace {  // NOLINT(misc-anonymous-namespace-in-header): the type must differ from file to file
struct this_file;
}  // namespace

}  // namespace detail
STENCILKIT_END_NAMESPACE
