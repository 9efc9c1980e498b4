#pragma once

#include "spinir/nir/function.h"

namespace spinir::nir::opt {

// Edits of control flow. They keep edges and phis in step, but leave Construct::loop and block indices to the caller.

/// Empties a block that has no predecessors, and erases the rest of its arm.
void clear_unreachable(Function& function, Block& block);

/// Joins the head to the merge, which must have no phis. The arms must lead nowhere else.
void remove_construct(Function& function, Construct& construct);

/// Turns an if or a switch into a scope around one of its arms.
void keep_arm(Function& function, Construct& construct, uint32_t arm);

/// Turns a switch into an if with two of its arms. The caller sets the condition.
void keep_arms(Function& function, Construct& construct, uint32_t then_arm, uint32_t else_arm);

/// For a loop that is always left in its first turn.
void cut_back_edge(const Construct& loop);

/// Exchanges the arms of an if.
void swap_arms(Construct& branch);

/// Turns a loop without a back edge into a scope, unless it has a continue that skips something.
bool straighten_loop(Function& function, Construct& loop);

/// Turns a loop that leads only to its merge, which has no phis, into an empty scope.
void empty_loop(Construct& loop);

/// Whether only the end of its arm leads to the merge of a scope.
bool is_idle_scope(const Construct& scope);
/// Puts the arm of an idle scope in its place.
void dissolve_scope(Function& function, Construct& scope);

/// Where one arm of an if in the scope breaks from it, and otherwise only the scope's end does, moves the rest of the
/// scope into the other arm and dissolves the scope.
bool turn_break_into_else(Function& function, Construct& scope);

/// Makes the last block of an arm of an if fall, instead of jumping to where the merge leads anyway.
void fall_instead(Function& function, Block& block);

/// Whether each arm is one block that leads to the merge.
bool has_plain_arms(const Construct& construct);

inline bool has_phis(const Block& block) { return block.first && block.first->op == Op::phi; }

/// Moves the instructions of `from` to the end of `to`.
void append_instrs(Block& to, Block& from);

}  // namespace spinir::nir::opt
