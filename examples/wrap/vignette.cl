// An image filter as one function: sepia tones that fade towards the corners. docs/wrap.rst shows how to run it.

float amount = 1.0f;
float2 centre = {320, 240};
float radius = 400;

float4 vignette(float4 in, uint x, uint y) {
  const float3 sepia = dot(in.xyz, (float3)(0.299f, 0.587f, 0.114f)) * (float3)(1.2f, 1.0f, 0.8f);
  const float2 offset = ((float2)(x, y) - centre) / radius;
  const float light = fmax(1 - dot(offset, offset), 0.0f);
  return (float4)(mix(in.xyz, sepia * light, amount), in.w);
}
