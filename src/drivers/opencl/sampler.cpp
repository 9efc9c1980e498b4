#include "drivers/opencl/sampler.h"

#include "drivers/opencl/entry.h"

namespace spinir::opencl {
namespace {

Ref<SamplerObject> make_sampler(Context& context, SamplerState state) {
  check(context.most(&pipe::DeviceInfo::max_image_size) != 0, CL_INVALID_OPERATION);
  check(state.normalized == CL_TRUE || state.normalized == CL_FALSE);
  check(state.addressing >= CL_ADDRESS_NONE && state.addressing <= CL_ADDRESS_MIRRORED_REPEAT);
  check(state.filter == CL_FILTER_NEAREST || state.filter == CL_FILTER_LINEAR);
  return SamplerObject::create(context, std::move(state));
}

Ref<SamplerObject> create_sampler(Context& context, cl_bool normalized, cl_addressing_mode addressing,
                                  cl_filter_mode filter) {
  return make_sampler(context, {normalized, addressing, filter});
}

Ref<SamplerObject> create_sampler_with_properties(Context& context, const cl_sampler_properties* list) {
  SamplerState state{.properties = copy_properties(list, CL_INVALID_VALUE)};
  for (size_t i = 0; i + 1 < state.properties.size(); i += 2) {
    const cl_sampler_properties value = state.properties[i + 1];
    check(value <= UINT32_MAX);
    switch (state.properties[i]) {
      case CL_SAMPLER_NORMALIZED_COORDS: state.normalized = value; break;
      case CL_SAMPLER_ADDRESSING_MODE: state.addressing = value; break;
      case CL_SAMPLER_FILTER_MODE: state.filter = value; break;
      default: refuse(CL_INVALID_VALUE);
    }
  }
  return make_sampler(context, std::move(state));
}

void get_sampler_info(SamplerObject& sampler, cl_sampler_info name, const Query& query) {
  query.answer(name, {{CL_SAMPLER_REFERENCE_COUNT, sampler.references()},
                      {CL_SAMPLER_CONTEXT, sampler.context.handle()},
                      {CL_SAMPLER_NORMALIZED_COORDS, sampler.state.normalized},
                      {CL_SAMPLER_ADDRESSING_MODE, sampler.state.addressing},
                      {CL_SAMPLER_FILTER_MODE, sampler.state.filter},
                      {CL_SAMPLER_PROPERTIES, sampler.state.properties}});
}

}  // namespace

// OpenCL C numbers the modes in the API's order.
Sampler SamplerState::value() const {
  return Sampler::from_opencl(normalized | (addressing - CL_ADDRESS_NONE) << 1 | 0x10U << (filter - CL_FILTER_NEAREST));
}

void serve_samplers(cl_icd_dispatch& table) {
  serve<create_sampler>(table.clCreateSampler);
  serve<create_sampler_with_properties>(table.clCreateSamplerWithProperties);
  serve<retain<SamplerObject>>(table.clRetainSampler);
  serve<release<SamplerObject>>(table.clReleaseSampler);
  serve<get_sampler_info>(table.clGetSamplerInfo);
}

}  // namespace spinir::opencl
