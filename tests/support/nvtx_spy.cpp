#include "support/nvtx_spy.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

thread_local std::string* heard = nullptr;

int push(const char* name) {
  if (heard != nullptr) *heard += std::string(name) + "(";
  return 0;
}
int pop() {
  if (heard != nullptr) *heard += ")";
  return 0;
}

int attach(NvtxGetExportTableFunc_t export_table) {
  NvtxFunctionTable functions = nullptr;
  unsigned count = 0;
  static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &count);
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *functions[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

}  // namespace

// NVTX looks for a tool that is linked into the program under this name.
extern "C" {
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = attach;  // NOLINT(readability-identifier-naming)
}

std::string test::nvtx_ranges_of(const std::function<void()>& work) {
  std::string ranges;
  heard = &ranges;
  work();
  heard = nullptr;
  return ranges;
}
