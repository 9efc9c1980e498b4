#pragma once

#include "nir/binary/bytes.h"
#include "nir/node_map.h"

namespace spinir::nir {

/// Reads what serialize() writes. It checks only what it takes to build a shader safely; the validator does the rest.
class ShaderReader {
 public:
  ShaderReader(std::span<const std::byte> bytes, Shader& target)
      : in(bytes), shader(target), scratch(target.memory()) {}

  void read();

  // Each reads a number. Types and constants may be null.
  const Type* type() { return item(nodes_).type; }
  const Constant* constant() { return item(nodes_).constant; }
  Variable* variable() { return item(variables_); }
  Function* function() { return item(functions_); }

  ByteReader in;
  Shader& shader;
  Arena scratch;

 private:
  template <class Item>
  Item item(const Vector<Item>& items) {
    const auto number = in.get<uint32_t>();
    require(number <= items.size(), "a number stands for nothing");
    return number == 0 ? Item{} : items[number - 1];
  }

  Number number();
  Decorations decorations();
  const Type* read_type();
  const Constant* read_constant();
  void read_variables(Vector<Variable*>& list);
  void read_signature(Function& function);
  void read_entry_point();

  Vector<Node> nodes_{&scratch};
  Vector<Variable*> variables_{&scratch};
  Vector<Function*> functions_{&scratch};
  size_t next_variable_ = 0;
};

void read_body(ShaderReader& reader, Function& function);

}  // namespace spinir::nir
