// One pass of the network: it orders pairs that lie `distance` apart, in runs of `length` that rise and fall by turns.
kernel void bitonic_sort(global uint* keys, uint length, uint distance) {
  const uint id = get_global_id(0);
  const uint low = 2 * id - (id & (distance - 1));
  const uint high = low + distance;
  const uint a = keys[low];
  const uint b = keys[high];
  const bool rises = (low & length) == 0;
  keys[low] = rises ? min(a, b) : max(a, b);
  keys[high] = rises ? max(a, b) : min(a, b);
}
