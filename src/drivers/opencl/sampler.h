#pragma once

#include "drivers/opencl/context.h"

namespace spinir::opencl {

struct SamplerState {
  /// The same as pipe has it.
  Sampler value() const;

  cl_bool normalized = CL_TRUE;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
  std::vector<cl_sampler_properties> properties{};
};

class SamplerObject : public Object<SamplerObject, cl_sampler, CL_INVALID_SAMPLER> {
 public:
  SamplerObject(Context& owner, SamplerState given) : context(&owner), state(std::move(given)) {}

  const Ref<Context> context;
  const SamplerState state;
};

}  // namespace spinir::opencl
