// Compiles only if the collector's declarations agree with NVIDIA's header. Run, it holds the collector's way
// of naming functions against the real library, which needs no GPU for that.
#include <cupti.h>

#include <cstdio>
#include <initializer_list>

#include "profiler/collectors/cuda/cupti_types.hpp"

using namespace rankfit::cupti;

#define SAME(Ours, our_field, their_field)                                    \
  static_assert(offsetof(Ours, our_field) == offsetof(Theirs, their_field) && \
                sizeof(Ours::our_field) == sizeof(Theirs::their_field))
#define SAME_PLACE_AND_TIME(Ours) \
  SAME(Ours, kind, kind);         \
  SAME(Ours, start, start);       \
  SAME(Ours, end, end);           \
  SAME(Ours, device, deviceId);   \
  SAME(Ours, stream, streamId)
#define EQUAL(ours, theirs) static_assert(static_cast<long>(ours) == static_cast<long>(theirs))

template <class Theirs>
struct IsKernel {
  SAME_PLACE_AND_TIME(Kernel);
  SAME(Kernel, correlation_id, correlationId);
  SAME(Kernel, name, name);
};

template <class Theirs>
struct IsMemset {
  SAME_PLACE_AND_TIME(Transfer);
  SAME(Transfer, bytes, bytes);
  SAME(Transfer, correlation_id, correlationId);
};

template <class Theirs>
struct IsCopy : IsMemset<Theirs> {
  SAME(Transfer, copy_kind, copyKind);
  SAME(Transfer, source_memory, srcKind);
  SAME(Transfer, destination_memory, dstKind);
};

template <class Theirs>
struct IsPeerCopy {
  SAME_PLACE_AND_TIME(Transfer);
  SAME(Transfer, copy_kind, copyKind);
  SAME(Transfer, bytes, bytes);
  SAME(PeerCopy, correlation_id, correlationId);
};

template <class Theirs>
struct IsCallbackData {
  SAME(CallbackData, site, callbackSite);
  SAME(CallbackData, correlation_id, correlationId);
};

// Every version from CUDA 11.1 on.
template struct IsKernel<CUpti_ActivityKernel5>;
template struct IsKernel<CUpti_ActivityKernel6>;
template struct IsKernel<CUpti_ActivityKernel7>;
template struct IsKernel<CUpti_ActivityKernel8>;
template struct IsKernel<CUpti_ActivityKernel9>;
template struct IsCopy<CUpti_ActivityMemcpy4>;
template struct IsCopy<CUpti_ActivityMemcpy5>;
template struct IsMemset<CUpti_ActivityMemset3>;
template struct IsMemset<CUpti_ActivityMemset4>;
template struct IsPeerCopy<CUpti_ActivityMemcpyPtoP3>;
template struct IsPeerCopy<CUpti_ActivityMemcpyPtoP4>;
template struct IsCallbackData<CUpti_CallbackData>;
#if CUPTI_API_VERSION >= 130000
template struct IsKernel<CUpti_ActivityKernel10>;
template struct IsCopy<CUpti_ActivityMemcpy6>;
#endif
#if CUPTI_API_VERSION >= 130200
template struct IsKernel<CUpti_ActivityKernel11>;
#endif

static_assert(CUPTI_API_VERSION >= first_version && CUPTI_API_VERSION < first_unknown_version);
EQUAL(success, CUPTI_SUCCESS);
EQUAL(has_another_subscriber, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
EQUAL(Domain::driver, CUPTI_CB_DOMAIN_DRIVER_API);
EQUAL(Domain::runtime, CUPTI_CB_DOMAIN_RUNTIME_API);
EQUAL(Site::enter, CUPTI_API_ENTER);
EQUAL(Site::exit, CUPTI_API_EXIT);
EQUAL(Kind::memcpy, CUPTI_ACTIVITY_KIND_MEMCPY);
EQUAL(Kind::memset, CUPTI_ACTIVITY_KIND_MEMSET);
EQUAL(Kind::concurrent_kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
EQUAL(Kind::peer_memcpy, CUPTI_ACTIVITY_KIND_MEMCPY2);
EQUAL(CopyKind::host_to_device, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
EQUAL(CopyKind::device_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
EQUAL(CopyKind::host_to_array, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
EQUAL(CopyKind::array_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
EQUAL(CopyKind::host_to_host, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
EQUAL(CopyKind::peer_to_peer, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
EQUAL(pageable_memory, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
EQUAL(forced_flush, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

/// Types differ between the two, so this compares the sizes of the parameters, in order.
template <class... Ours, class... Theirs>
constexpr bool are_alike(Result (*Functions::*)(Ours...), CUptiResult (*)(Theirs...)) {
  return ((sizeof(Ours) == sizeof(Theirs)) && ...);
}
static_assert(are_alike(&Functions::get_version, cuptiGetVersion) &&
              are_alike(&Functions::get_result_string, cuptiGetResultString) &&
              are_alike(&Functions::get_timestamp, cuptiGetTimestamp) &&
              are_alike(&Functions::subscribe, cuptiSubscribe) &&
              are_alike(&Functions::unsubscribe, cuptiUnsubscribe) &&
              are_alike(&Functions::get_callback_name, cuptiGetCallbackName) &&
              are_alike(&Functions::enable_callback, cuptiEnableCallback) &&
              are_alike(&Functions::register_buffers, cuptiActivityRegisterCallbacks) &&
              are_alike(&Functions::enable, cuptiActivityEnable) &&
              are_alike(&Functions::next_record, cuptiActivityGetNextRecord) &&
              are_alike(&Functions::dropped_records, cuptiActivityGetNumDroppedRecords) &&

              are_alike(&Functions::flush_all, cuptiActivityFlushAll));

int main() {
  for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (unsigned id = 1; id < most_callback_ids; ++id) {
      const char* name = nullptr;
      if (cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name != nullptr &&
          !collected_name(name).empty())
        std::printf("%.*s\n", static_cast<int>(collected_name(name).size()), collected_name(name).data());
    }
  }
}
static_assert(CUPTI_DRIVER_TRACE_CBID_SIZE <= most_callback_ids &&
              CUPTI_RUNTIME_TRACE_CBID_SIZE <= most_callback_ids);
