"""What the interpreter computes, one feature at a time."""

import os
import sys

from process import ROOT
from running import RunTest, needs_clang, npy, shader

STORE = "\n@store_deref (%slot, %r)"


class Groups(RunTest):
    def lanes(self, body, expected, size=8):
        """Runs two subgroups of four."""
        options = f"--zeros 0.0={size} --subgroup-size 4 --check races,uninit"
        self.assertEqual(self.values(shader(body, size=size), options), expected)

    def test_scans(self):
        for op, expected in (
            ("reduce (%id) (reduction_op=iadd, execution_scope=subgroup)", [6] * 4 + [22] * 4),
            ("reduce (%id) (reduction_op=umax, execution_scope=subgroup, cluster_size=2)", [1, 1, 3, 3, 5, 5, 7, 7]),
            ("inclusive_scan (%id) (reduction_op=iadd, execution_scope=workgroup)", [0, 1, 3, 6, 10, 15, 21, 28]),
            ("exclusive_scan (%id) (reduction_op=imul, execution_scope=subgroup)", [1, 0, 0, 0, 1, 4, 20, 120]),
        ):
            self.lanes(f"32 %r = @{op}{STORE}", expected)

    def test_shuffles(self):
        for op, expected in (
            ("shuffle (%id, %2)", [2] * 4 + [6] * 4),
            ("shuffle_xor (%id, %1)", [1, 0, 3, 2, 5, 4, 7, 6]),
            ("rotate (%id, %1)", [1, 2, 3, 0, 5, 6, 7, 4]),
            ("quad_swap_vertical (%id)", [2, 3, 0, 1, 6, 7, 4, 5]),
            ("read_invocation (%id, %1) (execution_scope=workgroup)", [1] * 8),
        ):
            self.lanes(f"32 %r = @{op}{STORE}", expected)

    def test_a_shuffle_from_outside_is_undefined(self):
        text = shader("32 %r = @shuffle_up (%id, %1)" + STORE)
        self.refuses(text, "--zeros 0.0=4 --check uninit", "undefined value", "invocation (0, 0, 0)")

    def test_only_active_invocations_take_part(self):
        body = """32 %bit = iand %id, %1
            1 %odd = ine %bit, %0
            if %odd {{
                32x4 %ballot = @ballot (%odd)
                {}
                @store_deref (%slot, %r)
            }}"""
        self.lanes(body.format("32 %r = mov %ballot.x"), [0, 10, 0, 10, 0, 2], size=6)
        self.lanes(body.format("32 %r = @ballot_bit_count_exclusive (%ballot)"), [0, 0, 0, 1] * 2)
        self.lanes(body.format("32 %r = @read_first_invocation (%id)"), [0, 1, 0, 1, 0, 5, 0, 5])
        self.lanes(body.format("1 %e = @elect\n 32 %r = b2i32 %e"), [0, 1, 0, 0] * 2)
        self.lanes(body.format("1 %e = @vote_ieq (%bit)\n 32 %r = b2i32 %e"), [0, 1] * 4)

    def test_invocations_meet_again_after_a_loop(self):
        body = """loop {
                32 %i = phi %0, %next
                32 %inside = @reduce (%1) (reduction_op=iadd, execution_scope=subgroup)
                1 %done = uge %i, %id
                if %done { break }
                32 %next = iadd %i, %1
            }
            32 %after = @reduce (%2) (reduction_op=iadd, execution_scope=subgroup)
            32 %r = iadd %inside, %after"""
        self.lanes(body + STORE, [12, 11, 10, 9] * 2)

    def test_derivatives_in_quads(self):
        body = """32 %index = @load_local_invocation_index
            32 %square = imul %index, %index
            32 %real = u2f32 %square
            32 %change = @ddy_fine (%real)
            32 %r = f2u32 %change
            ptr %place = deref_array &%words[%index]
            @store_deref (%place, %r)"""
        text = shader(body, size="4, 2, 1", modes="derivative_group_quads")
        self.assertEqual(self.values(text, "--zeros 0.0=8"), [16, 24, 32, 40] * 2)

    def test_a_product_of_cooperative_matrices(self):
        declarations = "\n".join(
            f"decl_var shader_temp cooperative_matrix<uint, rows={rows}, columns={columns}, scope=3, use={use}> {name}"
            for name, rows, columns, use in (("a", 2, 4, 0), ("b", 4, 2, 1), ("c", 2, 2, 2))
        )
        body = """ptr %a = deref_var &a
            ptr %b = deref_var &b
            ptr %c = deref_var &c
            32 %four = load_const (4)
            ptr %first = deref_array &%words[%0]
            @cmat_load (%a, %first, %0, %four)
            @cmat_load (%b, %first, %1, %four)
            @cmat_construct (%c, %1)
            @cmat_muladd (%c, %a, %b, %c)
            @cmat_store (%c, %first, %0, %2)"""
        values = self.values(shader(body, declarations), "--values 0.0=1..8 --subgroup-size 4")
        self.assertEqual(values, [31, 71, 71, 175, 5, 6, 7, 8])


class Memory(RunTest):
    def test_atomics_hold_between_workgroups(self):
        body = """ptr %sum = deref_array &%words[%0]
            ptr %most = deref_array &%words[%1]
            32 %a = @deref_atomic (%sum, %1) (atomic_op=iadd, memory_scope=device)
            32 %b = @deref_atomic (%most, %id) (atomic_op=umax, memory_scope=device)"""
        self.assertEqual(self.values(shader(body, size=64), "--zeros 0.0=2 --groups 1000"), [64000, 63999])

    def test_subgroups_take_turns_at_a_lock(self):
        lock = """decl_var shared uint flag = 0
            impl lock {
                32 %0 = load_const (0)
                32 %1 = load_const (1)
                ptr %flag = deref_var &flag
                loop {
                    32 %old = @deref_atomic_swap (%flag, %0, %1) (atomic_op=cmpxchg, semantics=acquire|shared)
                    1 %taken = ieq %old, %0
                    if %taken { break }
                }
            }"""
        barrier = "@barrier (execution_scope=workgroup, memory_scope=workgroup, semantics=acquire|release|buffer)"
        body = f"""ptr %count = deref_array &%words[%0]
            ptr %flag = deref_var &flag
            1 %leads = @elect
            if %leads {{
                call lock
                32 %old = @load_deref (%count)
                32 %new = iadd %old, %1
                @store_deref (%count, %new)
                @deref_atomic_store (%flag, %0) (semantics=release|shared)
            }}
            {barrier}
            32 %total = @load_deref (%count)
            {barrier}
            @store_deref (%slot, %total)"""
        options = "--zeros 0.0=20 --subgroup-size 4 --step-limit 100000 --check races"
        self.assertEqual(self.values(shader(body, lock, size=20), options), [5] * 20)

    def test_a_copy_between_layouts_leaves_padding_alone(self):
        declarations = """decl_var shader_temp uint[3] dense = {1, 2, 3}
            decl_var ssbo struct<block> { 0: uint[3, stride=8] wide } spread (descriptor_set=0, binding=0)"""
        body = """ptr %dense = deref_var &dense
            ptr %spread = deref_var &spread
            ptr %wide = deref_struct &%spread->wide
            @copy_deref (%wide, %dense)"""
        self.assertEqual(self.values(shader(body, declarations, size=1), "--values 0.0=9*6"), [1, 9, 2, 9, 3, 9])

    def test_push_constants_and_debug_printf(self):
        body = """ptr %push = deref_var &push
            ptr %where = deref_struct &%push->where
            32x2 %value = @load_deref (%where)
            @debug_printf (%id, %value) (constant="%u at %.1v2f")"""
        text = shader(body, "decl_var push_const struct<block> { 0: int skip, 8: vec2 where } push", size=1)
        printed = self.output(text, "--zeros 0.0=1 --push=-1,0.5,2 --groups 2 --save 0.0=out")
        self.assertEqual(printed, "0 at 0.5, 2.0\n1 at 0.5, 2.0\n")


class Textures(RunTest):
    """The image has the texels 0, 1, 2, ... in order."""

    def sample(self, instruction, coordinate, sampler, image="dim=d2", shape=(2, 4)):
        count = shape[0] * shape[1] * (shape[2] if len(shape) > 2 else 1)
        self.write("in.npy", npy("<f4", shape, "f", range(count)))
        declarations = f"""decl_var uniform sampled_image<image<base=float32, {image}, sampled>> picture (binding=1)
            decl_var ssbo struct<block> {{ 0: vec4 color }} result (binding=2)"""
        body = f"""ptr %picture = deref_var &picture
            32x{len(coordinate)} %at = load_const {tuple(map(float, coordinate))}
            32x4 %texel = (float32){instruction}
            ptr %result = deref_var &result
            ptr %color = deref_struct &%result->color
            @store_deref (%color, %texel)"""
        options = f"--zeros 0.0=1 --image 0.1=in.npy --sampler 0.1={sampler} --zeros 0.2=1 --print 0.2"
        return self.values(shader(body, declarations, size=1), options)

    TXL = "txl %picture (texture_deref), %at (coord), %0 (lod)"

    def test_filters(self):
        self.assertEqual(self.sample(self.TXL, (0.6, 0.9), "nearest"), [6, 0, 0, 1])
        self.assertEqual(self.sample(self.TXL, (0.5, 0.5), "linear")[0], 3.5)
        self.assertEqual(self.sample(self.TXL, (1.25, 0.5), "linear,unnormalized")[0], 0.75)

    def test_wrapping(self):
        for wrap, expected in (("clamp", 7), ("repeat", 5), ("mirror", 6), ("border", 0)):
            self.assertEqual(self.sample(self.TXL, (1.3, 0.75), wrap)[0], expected, wrap)

    def test_gather(self):
        self.assertEqual(self.sample("tg4 %picture (texture_deref), %at (coord)", (0.5, 0.5), "nearest"), [5, 6, 2, 1])

    def test_layers(self):
        self.assertEqual(self.sample(self.TXL, (0, 0, 1.6), "nearest", "dim=d2, arrayed", (3, 2, 2))[0], 8)

    def test_cube_faces_and_their_edges(self):
        self.assertEqual(self.sample(self.TXL, (0.5, -1, 0.5), "nearest", "dim=cube", (6, 2, 2))[0], 13)
        # Half of the first texel of +x, and half of the second of +z.
        self.assertEqual(self.sample(self.TXL, (1, 0.5, 1), "linear", "dim=cube", (6, 2, 2))[0], 8.5)


@needs_clang
class Kernels(RunTest):
    def test_a_range_with_an_offset_and_a_short_last_group(self):
        text = """kernel void test(global uint4* p) {
              p[get_global_linear_id()] =
                  (uint4)(get_global_id(0), get_local_size(0), get_num_groups(0), get_work_dim());
            }"""
        values = self.values(text, "--zeros 0=3 --global 3 --local 2 --offset 10")
        self.assertEqual(values, [[10, 2, 2, 1], [11, 2, 2, 1], [12, 1, 2, 1]])

    def test_arguments_of_every_kind(self):
        text = """typedef struct { char tag; float2 scale; } Extra;
            kernel void test(global float* p, local float* shared, constant float* table, short3 v, Extra e, double d) {
              shared[get_local_id(0)] = table[get_local_id(0)];
              barrier(CLK_LOCAL_MEM_FENCE);
              p[get_local_id(0)] = shared[1 - get_local_id(0)] * e.scale.y + v.z + e.tag + d;
            }"""
        options = "--local 2 --zeros 0=2 --local-memory 1=2 --values 2=1,2 --arg 3=0,0,-4 --arg 4=1,0,10 --arg 5=0.5"
        self.assertEqual(self.values(text, options), [17.5, 7.5])

    def test_generic_pointers_and_program_scope_variables(self):
        for target in ("spir64", "spir"):
            text = f"""// flags: -O0 -target {target}
                global int numbers[3] = {{10, 20, 30}};
                global int* global middle = &numbers[1];
                int kind(int* p) {{ return *p + (to_global(p) ? 100 : to_local(p) ? 200 : 300); }}
                kernel void test(global int* out) {{
                  local int shared;
                  int own = 3;
                  shared = 2;
                  int* all[3] = {{middle, &shared, &own}};
                  for (int i = 0; i < 3; ++i) out[i] = kind((int*)(size_t)all[i]);
                }}"""
            self.assertEqual(self.values(text, "--zeros 0=3"), [120, 202, 303], target)

    def test_half_and_rounding(self):
        text = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void test(global float* p, half h, int big) {
              p[0] = h + (half)1;
              p[1] = convert_float_rtp(big);
              p[2] = convert_float_rtn(big);
            }"""
        self.assertEqual(self.values(text, "--zeros 0=3 --arg 1=2048 --arg 2=16777217"), [2048, 16777218, 16777216])

    def test_functions_from_libclc(self):
        text = "kernel void test(global float* p) { p[0] = cbrt(p[0]) + hypot(p[1], p[2]); }"
        self.assertAlmostEqual(self.values(text, "--values 0=27,3,4")[0], 8, places=5)

    def test_work_group_functions(self):
        text = """kernel void test(global int* p) {
              int id = get_local_id(0);
              p[id] = work_group_scan_exclusive_add(id) + 10000 * work_group_broadcast(id, 70);
            }"""
        self.assertEqual(
            self.values(text, "--zeros 0=100 --local 100"), [i * (i - 1) // 2 + 700000 for i in range(100)]
        )

    def test_printf(self):
        text = r"""kernel void test(global int* p) {
              printf("%d%% %-4s|%5.2f %#x %v2hhd %c %lu\n",
                     (int)get_global_id(0), "ab", 1.5f, 255, (char2)(-1, 2), 'z', ~0UL);
            }"""
        lines = self.output(text, "--zeros 0=1 --groups 40 --save 0=out").splitlines()
        self.assertEqual(lines, [f"{i}% ab  | 1.50 0xff -1,2 z 18446744073709551615" for i in range(40)])

    def test_images(self):
        text = """constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            kernel void test(read_only image2d_t in, write_only image2d_t out) {
              int2 at = (int2)(get_global_id(0), get_global_id(1));
              write_imageui(out, at, read_imageui(in, edge, at + (int2)(1, 0)) * get_image_width(in));
            }"""
        self.write("in.npy", npy("|u1", (2, 2), "B", [1, 2, 3, 200]))
        options = "--image 0=in.npy --format 0=r8ui --blank 1=2x2 --format 1=r8ui --print 1 --global "
        self.assertEqual(self.values(text, options + "2,2"), [4, 0, 255, 0])
        self.refuses(text, options + "3,2", "out-of-bounds write of texel (2, 0, 0)")

    def test_the_benchmarks_give_right_results(self):
        script = ROOT / "benchmarks" / "interpreter" / "compare.py"
        for level in "02":
            self.execute(
                sys.executable, "-B", script, os.environ["SPINIR_RUN"], "--scale=2", "--repeats=1", "-O", level
            )
