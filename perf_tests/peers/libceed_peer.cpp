/// libCEED on the problems of helmholtz_benchmark's `functor`, with stored coefficients and geometry.
#include <ceed.h>

#include <memory>
#include <numeric>

#include "libceed_points.hpp"
#include "support/timing.hpp"

namespace keel::perf {
namespace {

constexpr bool on_gpu = is_gpu<Kokkos::DefaultExecutionSpace>;

/// The unit cube in `cells`^3 cells, with nodes numbered along x, then y, then z.
class CeedCube {
 public:
  CeedCube(int cells, int degree, bool is_deformed) : cells_(cells), degree_(degree), bump_(is_deformed ? 0.1 : 0) {
    ceed_ = make(CeedDestroy, [](Ceed* ceed) { CeedInit(on_gpu ? "/gpu/cuda/gen" : "/cpu/self", ceed); });
    const Space places = space(1, 3), unknowns = space(degree, 1);
    const Stored mass = stored(1), metric = stored(6);
    CeedOperator set_up = make_operator(store_factors, store_factors_loc,
                                        {{"x", 3, CEED_EVAL_INTERP, places, CEED_VECTOR_ACTIVE},
                                         {"dx", 9, CEED_EVAL_GRAD, places, CEED_VECTOR_ACTIVE},
                                         weights(places)},
                                        {{"mass", 1, CEED_EVAL_NONE, mass.space, mass.values},
                                         {"metric", 6, CEED_EVAL_NONE, metric.space, metric.values}});
    std::vector<double> coordinates;
    for (int axis = 0; axis < 3; ++axis) {
      for (const auto& position : positions(1)) coordinates.push_back(position[axis]);
    }
    CeedOperatorApply(set_up, vector(coordinates), CEED_VECTOR_NONE, CEED_REQUEST_IMMEDIATE);

    const Field value{"u", 1, CEED_EVAL_INTERP, unknowns, CEED_VECTOR_ACTIVE};
    const Field gradient{"du", 3, CEED_EVAL_GRAD, unknowns, CEED_VECTOR_ACTIVE};
    const Field geometry =
        is_deformed ? Field{"metric", 6, CEED_EVAL_NONE, metric.space, metric.values} : weights(unknowns);
    operator_ =
        make_operator(is_deformed ? on_deformed_cells : on_cubes, is_deformed ? on_deformed_cells_loc : on_cubes_loc,
                      {value, gradient, {"mass", 1, CEED_EVAL_NONE, mass.space, mass.values}, geometry},
                      {{"v", 1, CEED_EVAL_INTERP, unknowns, CEED_VECTOR_ACTIVE},
                       {"dv", 3, CEED_EVAL_GRAD, unknowns, CEED_VECTOR_ACTIVE}});
    for (const auto& [x, y, z] : positions(degree)) sine_.push_back(std::sin(x + 2 * y + 3 * z));
    u_ = vector(sine_);
    v_ = vector(sine_);
  }

  void apply() const { CeedOperatorApply(operator_, u_, v_, CEED_REQUEST_IMMEDIATE); }
  double dofs() const { return double(sine_.size()); }

  double energy() const {
    apply();
    const double* v = nullptr;
    CeedVectorGetArrayRead(v_, CEED_MEM_HOST, &v);
    const auto sum = double(std::inner_product(sine_.begin(), sine_.end(), v, 0.0L));
    CeedVectorRestoreArrayRead(v_, &v);
    return sum;
  }

 private:
  struct Space {
    CeedElemRestriction restriction;
    CeedBasis basis;
  };
  struct Stored {
    Space space;
    CeedVector values;
  };
  struct Field {
    const char* name;
    int size;
    CeedEvalMode mode;
    Space space;
    CeedVector values;
  };

  /// A libCEED object that lives as long as the cube. libCEED aborts on any error.
  template <class Handle, class Create>
  Handle make(int (*destroy)(Handle*), const Create& create) {
    Handle handle = nullptr;
    create(&handle);
    owned_.emplace_back(handle, [destroy](Handle owned) { destroy(&owned); });
    return handle;
  }

  CeedVector vector(std::vector<double>& values) {
    CeedVector made = make(CeedVectorDestroy, [&](auto* v) { CeedVectorCreate(ceed_, CeedSize(values.size()), v); });
    CeedVectorSetArray(made, CEED_MEM_HOST, CEED_COPY_VALUES, values.data());
    return made;
  }

  /// The bump is trilinear in each cell, and so a product of three broken lines.
  std::vector<std::array<double, 3>> positions(int degree) const {
    std::vector<double> nodes(degree + 1), line, height;
    CeedLobattoQuadrature(degree + 1, nodes.data(), nullptr);
    for (int i = 0; i <= cells_ * degree; ++i) {
      const int cell = i / degree;
      const double part = (nodes[i % degree] + 1) / 2;
      line.push_back((cell + part) / cells_);
      height.push_back(std::lerp(std::sin(M_PI * cell / cells_), std::sin(M_PI * (cell + 1) / cells_), part));
    }
    std::vector<std::array<double, 3>> all;
    all.reserve(line.size() * line.size() * line.size());
    for (std::size_t k = 0; k < line.size(); ++k) {
      for (std::size_t j = 0; j < line.size(); ++j) {
        for (std::size_t i = 0; i < line.size(); ++i) {
          const double shift = bump_ * height[i] * height[j] * height[k];
          all.push_back({line[i] + shift, line[j] + shift, line[k] + shift});
        }
      }
    }
    return all;
  }

  Space space(int degree, int components) {
    const int n = degree + 1, side = cells_ * degree + 1, nodes = side * side * side;
    const auto offset = [&](int index, int count) {
      return index % count + side * (index / count % count + side * (index / count / count));
    };
    std::vector<CeedInt> in_cell(n * n * n), table;
    for (int node = 0; node < n * n * n; ++node) in_cell[node] = offset(node, n);
    table.reserve(in_cell.size() * cell_count());
    for (int cell = 0; cell < cell_count(); ++cell) {
      const int first = degree * offset(cell, cells_);
      for (const int node : in_cell) table.push_back(first + node);
    }
    const auto restrict_to_cells = [&](CeedElemRestriction* made) {
      CeedElemRestrictionCreate(ceed_, cell_count(), n * n * n, components, nodes, CeedSize(components) * nodes,
                                CEED_MEM_HOST, CEED_COPY_VALUES, table.data(), made);
    };
    const auto lagrange = [&](CeedBasis* made) {
      CeedBasisCreateTensorH1Lagrange(ceed_, 3, components, n, degree_ + 1, CEED_GAUSS, made);
    };
    return {make(CeedElemRestrictionDestroy, restrict_to_cells), make(CeedBasisDestroy, lagrange)};
  }

  Stored stored(int components) {
    const int points = (degree_ + 1) * (degree_ + 1) * (degree_ + 1);
    const CeedSize size = CeedSize(components) * points * cell_count();
    const auto strided = [&](CeedElemRestriction* made) {
      CeedElemRestrictionCreateStrided(ceed_, cell_count(), points, components, size, CEED_STRIDES_BACKEND, made);
    };
    return {{make(CeedElemRestrictionDestroy, strided), CEED_BASIS_NONE},
            make(CeedVectorDestroy, [&](CeedVector* made) { CeedVectorCreate(ceed_, size, made); })};
  }

  static Field weights(const Space& of) {
    return {"w", 1, CEED_EVAL_WEIGHT, {CEED_ELEMRESTRICTION_NONE, of.basis}, CEED_VECTOR_NONE};
  }

  CeedOperator make_operator(CeedQFunctionUser function, const char* source, const std::vector<Field>& inputs,
                             const std::vector<Field>& outputs) {
    CeedQFunction at_points =
        make(CeedQFunctionDestroy, [&](auto* made) { CeedQFunctionCreateInterior(ceed_, 1, function, source, made); });
    CeedQFunctionContext context =
        make(CeedQFunctionContextDestroy, [&](auto* made) { CeedQFunctionContextCreate(ceed_, made); });
    double half_side = 0.5 / cells_;
    CeedQFunctionContextSetData(context, CEED_MEM_HOST, CEED_COPY_VALUES, sizeof half_side, &half_side);
    CeedQFunctionSetContext(at_points, context);
    CeedQFunctionSetContextWritable(at_points, false);
    for (const Field& field : inputs) CeedQFunctionAddInput(at_points, field.name, field.size, field.mode);
    for (const Field& field : outputs) CeedQFunctionAddOutput(at_points, field.name, field.size, field.mode);
    CeedOperator whole =
        make(CeedOperatorDestroy, [&](auto* made) { CeedOperatorCreate(ceed_, at_points, nullptr, nullptr, made); });
    for (const std::vector<Field>* fields : {&inputs, &outputs}) {
      for (const Field& field : *fields) {
        CeedOperatorSetField(whole, field.name, field.space.restriction, field.space.basis, field.values);
      }
    }
    return whole;
  }

  int cell_count() const { return cells_ * cells_ * cells_; }

  int cells_, degree_;
  double bump_;
  std::vector<std::shared_ptr<void>> owned_;
  Ceed ceed_;
  CeedOperator operator_;
  std::vector<double> sine_;
  CeedVector u_, v_;
};

void functor(benchmark::State& state) {
  const int degree = int(state.range(0));
  const CeedCube cube(int(std::lround((std::cbrt(state.range(2)) - 1) / degree)), degree, state.range(1) != 0);
  state.counters["energy"] = cube.energy();
  state.counters["GDoF/s"] = 1e-9 * cube.dofs() / measure(state, [&] { cube.apply(); }, 5);
  state.SetLabel("libCEED");
}
BENCHMARK(functor)
    ->ArgNames({"p", "deformed", "dofs"})
    ->ArgsProduct({{1, 2, 3, 4, 5, 6, 7, 8}, {0, 1}, {on_gpu ? 16'000'000 : 4'000'000, 100'000}})
    ->Apply(measured);

}  // namespace
}  // namespace keel::perf
