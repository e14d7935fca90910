#include "tenon/frames/nesting/describe_captures.h"

#include <algorithm>

#include "tenon/ir/debug/bindings.h"

namespace tenon::nesting {
namespace {

class CaptureDescriber : Reach {
 public:
  CaptureDescriber(const Reach& reach, Builder& builder)
      : Reach(reach), own_(plan.scopes[function]), builder_(builder), body_(builder.function()) {}

  void run(const VariableHomes& homes) {
    SourceView& view = body_.view;
    Vector<Binding> moved;
    relocateLocals(body_, [&](Binding& binding) {
      const VariableId variable = nest.variableOf(function, binding.source.local());
      const Home home = variable ? plan.homes[variable] : Home::Uncaptured;
      if (home != Home::Frame && home != Home::Heap && home != Home::Static) return;
      if (binding.isDeclaration) moved.push_back(binding);
      binding.source = {};
    });
    eraseIf(view.homes, [](const Binding& home) { return !home.source.isAddress(); });
    for (const Binding& home : moved)
      declare(home.variable, nest.variableOf(function, home.source.local()));
    for (const VariableId variable : nest.scopes[function].uses) {
      const SourceVariable outer = homes[variable];
      if (outer.entry)
        declare(view.variables.add({outer.entry, kRootScope, outer.bytes}), variable);
    }
    if (frameRecord) view.record = body_[frameRecord].local();
    describeStaticLink();
  }

 private:
  void bindHere(SourceVariableId variable, Value source, bool isAddress) {
    Binding binding{variable, boundValueOf(body_, source), {}, {}, isAddress, isAddress};
    if (binding.source.isAddress() && steps_.size() == 1) {
      binding.source.bits += steps_[0].operand;
    } else {
      binding.steps = appendTo(body_.view.steps, steps_);
    }
    steps_.clear();
    bind(body_, binding, builder_.block(), builder_.latest());
  }

  void declare(SourceVariableId described, VariableId variable) {
    const Home home = plan.homes[variable];
    if (home == Home::Static) {
      Binding binding{.variable = described, .isAddress = true, .isDeclaration = true};
      binding.source = {BoundValue::Kind::Symbol, body_.pointerType(),
                        support.staticVariable(variable).index};
      return body_.view.homes.push_back(binding);
    }
    if (home == Home::ByValue || home == Home::ByAddress) {
      const auto input = std::ranges::find(own_.inputs, variable, &Input::variable);
      return bindHere(described, inputs[input - own_.inputs.begin()], home == Home::ByAddress);
    }
    if (home != Home::Frame && home != Home::Heap) return;
    if (const Value record = recordOf(home, nest.depthOf(variable))) {
      steps_.push_back({dwarf::Op::PlusUnsigned, plan.offsets[variable]});
      bindHere(described, record, true);
    }
  }

  /// Leaves the way from there in `steps_`. None for one that only the display knows.
  Value recordOf(Home home, unsigned depth) {
    if (depth == nest.scopes[function].depth) return home == Home::Heap ? heapRecord : frameRecord;
    if (plan.usesDisplay()) return {};
    return inputs[plan.followLinks(nest, function, home, depth, [&](unsigned, int32_t link) {
      appendTo(steps_, std::array{ExpressionStep{dwarf::Op::PlusUnsigned, link},
                                  ExpressionStep{dwarf::Op::Deref}});
    })];
  }

  void describeStaticLink() {
    const Scope& scope = nest.scopes[function];
    const auto link = std::ranges::find_if(own_.inputs, [&](const Input& input) {
      return input.home == Home::Frame && input.depth + 1 == scope.depth;
    });
    if (link == own_.inputs.end() || plan.usesDisplay()) return;
    Descriptions& all = nest.module.descriptions;
    const DebugId entry =
        all.add(dwarf::Tag::Variable, "static_link", body_.view.scopes[kRootScope].entry);
    all.set(entry, dwarf::Attribute::Type, all.scalar(Type::reference(body_.pointerType().bits())));
    all.setFlag(entry, dwarf::Attribute::Artificial);
    const Value value = inputs[link - own_.inputs.begin()];
    const SourceVariableId variable = body_.view.variables.add({entry, kRootScope});
    if (!nest.module.keepsVariablesInMemory) return bindHere(variable, value, false);
    const Value slot = body_.address(body_.locals.add(localFor(body_.pointerType(), nest.module)));
    builder_.store(slot, 0, value, alignedFor(body_.pointerType(), nest.module));
    bindHere(body_.view.staticLink = variable, slot, true);
    body_.view.parent = nest.scopes[scope.parent].symbol;
  }

  const ScopePlan& own_;
  Builder& builder_;
  Function& body_;
  Vector<ExpressionStep> steps_;
};

}  // namespace

VariableHomes findVariableHomes(const Nest& nest) {
  VariableHomes homes(nest.variables.size());
  for (const ScopeId id : nest.scopes.ids()) {
    const SourceView& view = nest.scopes[id].body.view;
    for (const Binding& home : view.homes) {
      if (home.source.is(BoundValue::Kind::Local) && home.source.bits == 0 && home.steps.count == 0)
        homes[nest.variableOf(id, home.source.local())] = view.variables[home.variable];
    }
  }
  return homes;
}

void describeCaptures(const Reach& reach, const VariableHomes& homes, Builder& builder) {
  CaptureDescriber(reach, builder).run(homes);
}

}  // namespace tenon::nesting
