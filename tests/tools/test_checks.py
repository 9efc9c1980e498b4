"""The faults that the interpreter finds, and the right programs that it lets pass."""

from running import RunTest, needs_clang, shader

TILE = "decl_var shared uint[4] tile"
BARRIER = "@barrier (execution_scope=workgroup, memory_scope=workgroup, semantics=acquire|release|shared)"
EXCHANGE = """ptr %tile = deref_var &tile
    32 %own = @load_local_invocation_index
    32 %other = ixor %own, %1
    ptr %mine = deref_array &%tile[%own]
    ptr %theirs = deref_array &%tile[%other]
    @store_deref (%mine, %id)
    {}
    32 %value = @load_deref (%theirs)
    @store_deref (%slot, %value)"""


class Bounds(RunTest):
    def test_the_lowest_invocation_past_a_buffer_is_named(self):
        self.refuses(
            shader("@store_deref (%slot, %id)"),
            "--zeros 0.0=6 --groups 50 --save 0.0=out",
            "out-of-bounds write of 4 bytes at offset 24 of binding 0.0 'out', which has 24 bytes",
            "invocation (6, 0, 0), which is (2, 0, 0) of workgroup (1, 0, 0)",
            "@store_deref",
        )
        self.assertFalse((self.dir / "out").exists())

    def test_an_index_past_its_array_within_the_variable(self):
        body = """ptr %pair = deref_var &pair
            ptr %a = deref_struct &%pair->a
            ptr %element = deref_array &%a[%id]
            32 %value = @load_deref (%element)"""
        text = shader(body, "decl_var shared struct { uint[3] a, uint b } pair")
        self.refuses(text, "--zeros 0.0=4", "an index that is outside its array", "'pair'", "invocation (3, 0, 0)")

    def test_a_huge_index_reaches_no_other_buffer(self):
        body = f"""64 %far = load_const ({1 << 38})
            ptr %element = deref_array &%words[%far]
            @store_deref (%element, %1)"""
        text = shader(body, "decl_var ssbo Words next (descriptor_set=0, binding=1)")
        self.refuses(text, "--zeros 0.0=4", "far outside binding 0.0")

    def test_robust_access_reads_zero_and_writes_nothing(self):
        body = """32 %next = iadd %id, %1
            ptr %source = deref_array &%words[%next]
            32 %value = @load_deref (%source)
            @store_deref (%slot, %value)"""
        self.assertEqual(self.values(shader(body), "--values 0.0=7,8,9 --robust"), [8, 9, 0])

    def test_a_made_up_address(self):
        body = """64 %address = load_const ({})
            ptr.global %raw = @int_to_ptr (%address)
            ptr %word = deref_cast %raw (global uint)
            @store_deref (%word, %1)"""
        self.refuses(shader(body.format(0x400000)), "--zeros 0.0=4", "address 0x400000, which is in no buffer")
        self.refuses(shader(body.format(0)), "--zeros 0.0=4", "write through a null pointer")

    def test_an_element_that_is_not_bound(self):
        body = """ptr %all = deref_var &many
            ptr %one = deref_array &%all[%id]
            ptr %list = deref_struct &%one->words
            32 %length = @deref_buffer_array_length (%list)
            @store_deref (%slot, %length)"""
        text = shader(body, "decl_var ssbo Words[] many (descriptor_set=1, binding=0)", size=3)
        given = "--zeros 0.0=3 --zeros 1.0=5 --zeros 1.0.2=7"
        self.assertEqual(self.values(text, given + " --zeros 1.0.1=6"), [5, 6, 7])
        self.refuses(text, given, "binding 1.0[1] 'many', which is not bound")

    @needs_clang
    def test_the_source_line_and_the_caller(self):
        text = """// flags: -O0 -gline-tables-only
            void put(global int* p) { p[4] = 1; }
            kernel void test(global int* p) {
              put(p);
            }"""
        self.refuses(text, "--zeros 0=4", "offset 16 of argument 0", "test.cl:2", "from `", "test.cl:4")

    @needs_clang
    def test_a_pointer_keeps_its_buffer_through_memory(self):
        text = """kernel void test(global int* a, global int* b, int i) {
              global int* volatile both[2] = {a, b};
              both[1][i] = 5;
            }"""
        self.assertEqual(self.values(text, "--zeros 0=2 --zeros 1=2 --arg 2=1 --print 1"), [0, 5])
        self.refuses(text, "--zeros 0=2 --zeros 1=2 --arg 2=-1", "at offset -4 of argument 1")


class Limits(RunTest):
    def test_steps(self):
        text = shader("loop { @store_deref (%slot, %id) }")
        self.refuses(text, "--zeros 0.0=4 --step-limit 1000", "step limit of 1000", "invocation (0, 0, 0)")

    def test_memory(self):
        text = shader("ptr %all = deref_var &big", "decl_var shader_temp uint[100000000] big", size=64)
        self.refuses(text, "--zeros 0.0=1", "past the interpreter's limit")

    def test_a_workgroup_stops_waiting_for_one_that_failed(self):
        body = """1 %first = ieq %id, %0
            if %first { loop { 32 %seen = @deref_atomic_load (%slot) } }
            @store_deref (%slot, %1)"""
        self.refuses(shader(body, size=1), "--zeros 0.0=1 --groups 2 --step-limit 20000000", "invocation (")

    def test_what_cannot_run_is_named(self):
        self.refuses(shader("@emit_vertex"), "--zeros 0.0=1", "the interpreter cannot run emit_vertex")


class Barriers(RunTest):
    def test_one_that_some_invocations_skip(self):
        text = shader(f"1 %low = ult %id, %2\n if %low {{ {BARRIER} }}")
        self.refuses(text, "--zeros 0.0=4", "not all invocations", "not reached by invocation (2, 0, 0)", "@barrier")

    def test_two_different_ones(self):
        text = shader(f"1 %low = ult %id, %1\n if %low {{ {BARRIER} }} else {{ {BARRIER} }}")
        self.refuses(text, "--zeros 0.0=4", "not reached by invocation (1, 0, 0)")

    def test_one_that_is_reached_by_different_ways(self):
        body = f"""loop {{
                32 %i = phi %0, %next
                1 %ready = uge %i, %id
                if %ready {{
                    {BARRIER}
                    @store_deref (%slot, %i)
                    break
                }}
                32 %next = iadd %i, %1
            }}"""
        self.assertEqual(self.values(shader(body), "--zeros 0.0=4"), [0, 1, 2, 3])


class Races(RunTest):
    OPTIONS = "--zeros 0.0=8 --groups 2 --check races"

    def test_a_missing_barrier(self):
        text = shader(EXCHANGE.format(""), TILE)
        self.refuses(text, self.OPTIONS, "data race: read at offset 4 of the shared variable 'tile'", "after the write")

    def test_a_barrier_orders(self):
        self.assertEqual(self.values(shader(EXCHANGE.format(BARRIER), TILE), self.OPTIONS), [1, 0, 3, 2, 5, 4, 7, 6])

    def test_a_barrier_for_other_memory_does_not(self):
        self.refuses(shader(EXCHANGE.format(BARRIER.replace("shared", "buffer")), TILE), self.OPTIONS, "data race")

    def test_a_subgroup_barrier_orders_its_subgroup_alone(self):
        text = shader(EXCHANGE.format(BARRIER.replace("workgroup", "subgroup")), TILE)
        self.assertEqual(self.values(text, self.OPTIONS + " --subgroup-size 2")[:4], [1, 0, 3, 2])
        self.refuses(text, self.OPTIONS + " --subgroup-size 1", "data race")

    def test_between_workgroups(self):
        text = shader("ptr %first = deref_array &%words[%0]\n @store_deref (%first, %id)", size=1)
        self.refuses(text, self.OPTIONS, "of workgroup (1, 0, 0)", "of workgroup (0, 0, 0)")

    def test_release_and_acquire_order_workgroups(self):
        body = """ptr %counter = deref_array &%words[%2]
            @store_deref (%slot, %2)
            32 %ticket = @deref_atomic (%counter, %1) (atomic_op=iadd, memory_scope=device{})
            1 %last = ieq %ticket, %1
            if %last {{
                32 %other = ixor %id, %1
                ptr %theirs = deref_array &%words[%other]
                @store_deref (%theirs, %1)
            }}"""
        ordered = shader(body.format(", semantics=acquire|release|buffer"), size=1)
        self.assertEqual(self.values(ordered, self.OPTIONS)[:3], [1, 2, 2])
        self.refuses(shader(body.format(""), size=1), self.OPTIONS, "data race")

    @needs_clang
    def test_neighbouring_bytes_are_apart(self):
        text = "kernel void test(global uchar* p) { p[get_global_id(0)] = 9; }"
        self.assertEqual(self.values(text, "--zeros 0=4 --local 4 --check races"), [9] * 4)


class Undefined(RunTest):
    OPTIONS = "--zeros 0.0=4 --check uninit"
    HALF_WRITTEN = f"""ptr %tile = deref_var &tile
        ptr %mine = deref_array &%tile[%id]
        1 %low = ult %id, %2
        if %low {{ @store_deref (%mine, %1) }}
        {BARRIER}
        32 %value = @load_deref (%mine)
        32 %sum = iadd %value, %1
        """

    def test_written_to_a_buffer(self):
        text = shader(self.HALF_WRITTEN + "@store_deref (%slot, %sum)", TILE)
        self.refuses(text, self.OPTIONS, "undefined value: it is written to a buffer", "invocation (2, 0, 0)")

    def test_in_a_branch(self):
        text = shader(self.HALF_WRITTEN + "1 %c = ieq %sum, %2\n if %c { @store_deref (%slot, %1) }", TILE)
        self.refuses(text, self.OPTIONS, "a branch depends on it")

    def test_in_an_address(self):
        text = shader(self.HALF_WRITTEN + "ptr %p = deref_array &%words[%sum]\n @store_deref (%p, %1)", TILE)
        self.refuses(text, self.OPTIONS, "an address or operand depends on it")

    def test_one_that_is_not_selected_is_no_fault(self):
        text = shader(self.HALF_WRITTEN + "32 %safe = bcsel %low, %sum, %0\n @store_deref (%slot, %safe)", TILE)
        self.assertEqual(self.values(text, self.OPTIONS), [2, 2, 0, 0])

    @needs_clang
    def test_a_variable_that_one_path_leaves_unset(self):
        text = """// flags: -O0
            kernel void test(global int* p) { int x; if (get_global_id(0) != 3) x = 1; p[get_global_id(0)] = x; }"""
        self.refuses(text, "--zeros 0=4 --local 4 --check uninit", "undefined value", "invocation (3, 0, 0)")

    @needs_clang
    def test_padding_is_no_fault(self):
        text = """// flags: -O0
            typedef struct { char a; int b; } Pair;
            kernel void test(global int3* v, global Pair* p) {
              Pair q;
              q.a = q.b = 1;
              *p = q;
              *v = (int3)(1, 2, 3);
            }"""
        self.assertEqual(self.values(text, "--zeros 0=1 --zeros 1=1 --check uninit"), [[1, 2, 3]])
