// The prices of European options.

// The normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
float normal(float d) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  const float series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0.0f ? 1.0f - tail : tail;
}

kernel void black_scholes(global const float* prices, global const float* strikes, global const float* years,
                          global float2* calls_and_puts, float rate, float volatility) {
  const size_t i = get_global_id(0);
  const float price = prices[i];
  const float strike = strikes[i];
  const float t = years[i];
  const float spread = volatility * sqrt(t);
  const float d1 = (log(price / strike) + (rate + 0.5f * volatility * volatility) * t) / spread;
  const float n1 = normal(d1);
  const float n2 = normal(d1 - spread);
  const float discounted = strike * exp(-rate * t);
  calls_and_puts[i] = (float2)(price * n1 - discounted * n2, discounted * (1.0f - n2) - price * (1.0f - n1));
}
