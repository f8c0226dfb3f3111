// Registers a CUDA backend with a CPU build of torch. It has devices, streams and events, which
// autograd and autocast ask for, and no kernels: device.py supplies those.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

namespace at {

struct StandInGuard : c10::impl::NoOpDeviceGuardImpl<kCUDA> {
  static Stream only_stream(Device device) { return Stream(Stream::DEFAULT, device); }

  DeviceIndex deviceCount() const noexcept override { return 1; }
  Device getDevice() const override { return Device(kCUDA, 0); }
  Device exchangeDevice(Device) const override { return getDevice(); }

  Stream getStream(Device device) const noexcept override { return only_stream(device); }
  Stream getDefaultStream(Device device) const override { return only_stream(device); }
  Stream exchangeStream(Stream stream) const noexcept override { return stream; }

  // All work is done at once, so an event has nothing to wait for.
  void record(void**, const Stream&, DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const Stream&) const override {}
};
C10_REGISTER_GUARD_IMPL(CUDA, StandInGuard);

// torch looks the hooks up by this name.
struct CUDAHooks : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs) {}

  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  std::string showConfig() const override { return "  - a stand-in for CUDA\n"; }
};
REGISTER_CUDA_HOOKS(CUDAHooks);

}  // namespace at
