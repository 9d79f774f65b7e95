// Factorisations and solvers. They compute in float64 on the host, and round at the end.
#include <ATen/ExpandUtils.h>
#include <ATen/ops/linalg_det_native.h>
#include <ATen/ops/linalg_slogdet_native.h>
#include <c10/util/accumulate.h>
#include <torch/library.h>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "numerics/linear_algebra.h"
#include "numerics/torch/dispatch.h"
#include "numerics/torch/general/tools.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics::general {
namespace {

int64_t CountOf(In matrices) {
  TORCH_CHECK(matrices.dim() >= 2, "a tensor of ", matrices.sizes(), " holds no matrices");
  return c10::multiply_integers(matrices.sizes().slice(0, matrices.dim() - 2));
}

Matrix At(In doubles, int64_t i) {
  return {Doubles(doubles) + (i * doubles.size(-2) * doubles.size(-1)), doubles.size(-2),
          doubles.size(-1)};
}

// The batch's dimensions, and then these.
Ints BatchAnd(In matrices, const Ints& last) {
  Ints shape = matrices.sizes().slice(0, matrices.dim() - 2).vec();
  shape.insert(shape.end(), last.begin(), last.end());
  return shape;
}

int64_t Rank(In a) { return std::min(a.size(-2), a.size(-1)); }

Tensor Square(In a) {
  TORCH_CHECK(a.dim() >= 2 && a.size(-1) == a.size(-2), "matrices of ", a.sizes(),
              " are not square");
  return a;
}

Tensor Identities(In a, int64_t rows, int64_t columns) {
  return HostDoubles(at::eye(rows, columns).expand(BatchAnd(a, {rows, columns})));
}

Tensor Checked(In info, bool check, const char* name, In a) {
  if (check) at::_linalg_check_errors(info, name, a.dim() == 2);
  return info.to(a.device());
}

// In float64.
Tensor SolveTriangular(In a, In b, bool upper, bool left, bool unit_diagonal) {
  if (!left) return SolveTriangular(a.mT(), b.mT(), !upper, true, unit_diagonal).mT();
  if (upper)
    return SolveTriangular(a.flip({-2, -1}), b.flip(-2), false, true, unit_diagonal).flip(-2);
  TORCH_CHECK(b.dim() >= 2 && Square(a).size(-1) == b.size(-2), "matrices of ", a.sizes(),
              " do not fit those of ", b.sizes());
  const Tensor batch = at::empty(at::infer_size(BatchAnd(a, {0, 0}), BatchAnd(b, {0, 0})));
  const Tensor lower = HostDoubles(a.expand(BatchAnd(batch, {a.size(-2), a.size(-1)})));
  const Tensor x = HostDoubles(b.expand(BatchAnd(batch, {b.size(-2), b.size(-1)})));
  for (int64_t i = 0; i < CountOf(x); ++i) SolveLower(At(lower, i), unit_diagonal, At(x, i));
  return x;
}

Results<2> OldSolveTriangular(In b, In a, bool upper, bool transposed, bool unit_diagonal) {
  const Tensor x = Like(
      SolveTriangular(transposed ? a.mT() : a, b, upper != transposed, true, unit_diagonal), b);
  return {x, a.expand(BatchAnd(x, {a.size(-2), a.size(-1)})).clone()};
}

Results<2> CholeskyOf(In a, bool upper, bool check) {
  const Tensor lower = HostDoubles(upper ? Square(a).mT() : Square(a));
  const Tensor info = at::empty(BatchAnd(a, {}), at::kInt);
  for (int64_t i = 0; i < CountOf(a); ++i) info.data_ptr<int>()[i] = Cholesky(At(lower, i));
  return {Like(upper ? lower.tril().mT() : lower.tril(), a),
          Checked(info, check, "linalg.cholesky_ex", a)};
}

Tensor CholeskySolve(In b, In factor, bool upper) {
  const Tensor lower = upper ? factor.mT() : factor;
  return Like(
      SolveTriangular(lower.mT(), SolveTriangular(lower, b, false, true, false), true, true, false),
      factor);
}

// The first result is in float64.
Results<3> Factors(In a, bool pivot, bool check, const char* name) {
  TORCH_CHECK(pivot, "LU needs pivoting on a processor");
  const Tensor lu = HostDoubles(a);
  const Tensor info = at::empty({CountOf(a)}, at::kInt).view(BatchAnd(a, {}));
  const Tensor pivots = at::empty(BatchAnd(a, {Rank(a)}), at::kInt);
  for (int64_t i = 0; i < CountOf(a); ++i)
    info.data_ptr<int>()[i] = Lu(At(lu, i), pivots.data_ptr<int>() + (i * Rank(a)));
  return {lu, pivots.to(a.device()), Checked(info, check, name, a)};
}

Results<3> LuFactor(In a, bool pivot, bool check) {
  const auto [lu, pivots, info] = Factors(a, pivot, check, "torch.linalg.lu_factor_ex");
  return {Like(lu, a), pivots, info};
}

auto Plu(In a, bool pivot) {
  const auto [lu, pivots, info] = LuFactor(a, pivot, false);
  return at::lu_unpack(lu, pivots);
}

Tensor LuSolve(In lu, In pivots, In b, bool left, bool transposed) {
  if (!left) return LuSolve(lu, pivots, b.mT(), true, !transposed).mT();
  if (b.numel() == 0 || lu.numel() == 0) return Like(SolveTriangular(lu, b, false, true, true), b);
  const Tensor swaps = std::get<0>(at::lu_unpack(lu.cpu(), pivots.cpu(), /*unpack_data=*/false));
  const auto rows = [&](In x, int64_t dim) {
    const Tensor order = swaps.argmax(dim).unsqueeze(-1);
    const std::vector<Tensor> both = at::broadcast_tensors({x, order});
    return both[0].gather(-2, both[1]);
  };
  if (transposed)
    return Like(rows(SolveTriangular(lu.mT(), SolveTriangular(lu.mT(), b, false, true, false), true,
                                     true, true),
                     -1),
                b);
  return Like(SolveTriangular(lu, SolveTriangular(lu, rows(b.cpu(), -2), false, true, true), true,
                              true, false),
              b);
}

Results<4> Solve(In a, In b, bool left, bool check) {
  const auto [lu, pivots, info] = Factors(Square(a), true, check, "torch.linalg.solve_ex");
  const bool vectors = b.dim() == 1 || b.sizes() == a.sizes().slice(0, a.dim() - 1);
  const Tensor x = LuSolve(lu, pivots, vectors ? b.unsqueeze(-1) : b, left, false);
  return {vectors ? x.squeeze(-1) : x, Like(lu, a), pivots, info};
}

Results<2> Inverse(In a, bool check) {
  const auto [lu, pivots, info] = Factors(Square(a), true, check, "linalg.inv_ex");
  return {Like(LuSolve(lu, pivots, Identities(a, a.size(-1), a.size(-1)), true, false), a), info};
}

// The factors of the determinant, which are a diagonal with a sign for each swap, and then the LU
// that LibTorch's gradients expect: that of the transpose, if the matrix is contiguous.
Results<3> FactorsOfDeterminant(In a) {
  const Results<3> transposed = Factors(Square(a).mT(), true, false, "");
  const Tensor diagonal = transposed[0].diagonal(0, -2, -1);
  const Tensor unswapped = transposed[1].cpu() == Counting(a.size(-1), diagonal) + 1;
  const auto [lu, pivots, info] = a.is_contiguous() ? transposed : Factors(a, true, false, "");
  return {at::where(unswapped, diagonal, -diagonal), Like(lu, a), pivots};
}

// So that the strides change no bit of a gradient, it always is.
Tensor ContiguousIfPortable(In a) { return PortableScope::Active() ? a.contiguous() : a; }

const bool kDeterminants = OnFirstScope([] {
  AboveAutograd().impl("linalg_det",
                       [](In a) { return at::native::linalg_det(ContiguousIfPortable(a)); });
  AboveAutograd().impl("linalg_slogdet",
                       [](In a) { return at::native::linalg_slogdet(ContiguousIfPortable(a)); });
});

Results<3> Determinant(In a) {
  const auto [factors, lu, pivots] = FactorsOfDeterminant(a);
  return {Like(factors.prod(-1), a), lu, pivots};
}

Results<4> LogDeterminant(In a) {
  const auto [factors, lu, pivots] = FactorsOfDeterminant(a);
  return {Like(factors.sign().prod(-1), a), Like(factors.abs().log().sum(-1), a), lu, pivots};
}

Results<2> Reflections(In a) {
  const Tensor columns = HostDoubles(a.mT());
  const Tensor scales = at::empty(BatchAnd(a, {Rank(a)}), at::kDouble);
  for (int64_t i = 0; i < CountOf(a); ++i)
    Householder(At(columns, i), Doubles(scales) + (i * Rank(a)));
  return {Like(columns.mT(), a), Like(scales, a)};
}

Tensor ColumnsOfQ(In reflections, In given_scales, int64_t count) {
  const Tensor vectors = HostDoubles(reflections.mT());
  const Tensor scales = HostDoubles(given_scales);
  const int64_t used = scales.size(-1);
  TORCH_CHECK(used <= Rank(reflections) && scales.sizes() == BatchAnd(reflections, {used}),
              "the scales do not fit the reflections");
  const Tensor q = Identities(reflections, count, reflections.size(-2));
  for (int64_t i = 0; i < CountOf(q); ++i)
    MultiplyByQ(At(vectors, i), Doubles(scales) + (i * used), used, At(q, i));
  return Like(q.mT(), reflections);
}

Results<2> Qr(In a, std::string_view mode) {
  TORCH_CHECK(mode == "reduced" || mode == "complete" || mode == "r", "qr has no mode ", mode);
  const auto [reflections, scales] = Reflections(HostDoubles(a));
  const int64_t count = mode == "complete" ? a.size(-2) : Rank(a);
  return {mode == "r" ? a.new_empty({0}) : Like(ColumnsOfQ(reflections, scales, count), a),
          Like(reflections.narrow(-2, 0, count).triu(), a)};
}

// The singular vectors' signs are not LAPACK's, which follow no rule.
Results<3> Svd(In a, bool full, bool with_vectors) {
  if (a.size(-2) < a.size(-1)) {
    const auto [u, s, vt] = Svd(a.mT(), full, with_vectors);
    return with_vectors ? Results<3>{vt.mT(), s, u.mT()} : Results<3>{u, s, vt};
  }
  TORCH_CHECK(a.isfinite().all().item<bool>(),
              "a matrix with values that are not finite has no singular values");
  // A power of two keeps the squares in range.
  const Tensor unit = a.numel() == 0
                          ? at::ones({1, 1}, at::kDouble)
                          : (std::get<1>(HostDoubles(a).abs().amax({-2, -1}, true).frexp()) - 1)
                                .to(at::kDouble)
                                .exp2();
  const Tensor columns = HostDoubles(a.mT()).div_(unit);
  const Tensor turns = Identities(a, Rank(a), Rank(a));
  for (int64_t i = 0; i < CountOf(a); ++i) Orthogonalize(At(columns, i), At(turns, i));
  const auto [lengths, order] =
      at::linalg_vector_norm(columns, 2, -1, /*keepdim=*/true).sort(-2, /*descending=*/true);
  const Tensor values = Like((lengths * unit).squeeze(-1), a);
  if (!with_vectors) return {a.new_empty({0}), values, a.new_empty({0})};
  // QR normalises the columns, and completes them where the rank is short.
  const auto [q, r] = Qr(columns.take_along_dim(order, -2).mT(), full ? "complete" : "reduced");
  q.narrow(-1, 0, Rank(a)).mul_(at::where(r.diagonal(0, -2, -1) < 0, -1, 1).unsqueeze(-2));
  return {Like(q, a), values, Like(turns.take_along_dim(order, -2), a)};
}

// Shifted until it is positive definite, a symmetric matrix has its eigenvalues as singular values.
Results<2> Eigh(In a, std::string_view triangle, bool with_vectors) {
  const Tensor lower = HostDoubles(triangle == "U" || triangle == "u" ? Square(a).mT() : Square(a));
  const Tensor symmetric = lower.tril() + lower.tril(-1).mT();
  const Tensor shift =
      a.numel() == 0 ? symmetric : symmetric.abs().sum(-1, true).amax(-2, true) * 2;
  const Tensor vectors =
      Svd(symmetric + (shift * Identities(a, Rank(a), Rank(a))), false, true)[2].mT();
  const auto [values, order] = (vectors * symmetric.matmul(vectors)).sum(-2, true).sort(-1);
  return {Like(values.squeeze(-2), a),
          with_vectors ? Like(vectors.take_along_dim(order, -1), a) : a.new_empty({0})};
}

// Halves each matrix until a Taylor series converges quickly, and squares the result as often.
Tensor MatrixExp(In a) {
  if (Square(a).numel() == 0) return a.clone();
  const Tensor halvings =
      std::get<1>(HostDoubles(a).abs().sum(-1, true).amax(-2, true).frexp()).clamp_min(0);
  const Tensor small = HostDoubles(a) / halvings.to(at::kDouble).exp2();
  const Tensor one = Identities(a, Rank(a), Rank(a));
  Tensor sum = one;
  for (int n = 18; n > 0; --n) sum = one + (small.matmul(sum) / n);
  for (int i = 0; i < halvings.max().item<int>(); ++i)
    sum = at::where(halvings > i, sum.matmul(sum), sum);
  return Like(sum, a);
}

// Every driver takes the singular values. Which results it gives follows LAPACK's routine of that
// name.
Results<4> LeastSquares(In given_a, In given_b, std::optional<double> rcond,
                        std::optional<std::string_view> given_driver) {
  const std::string_view driver = given_driver.value_or("gelsy");
  const bool by_svd = driver == "gelsd" || driver == "gelss";
  TORCH_CHECK(by_svd || driver == "gels" || driver == "gelsy", "lstsq has no driver ", driver);
  TORCH_CHECK(given_a.scalar_type() == given_b.scalar_type(), "lstsq needs one type of numbers");
  TORCH_CHECK(given_a.dim() >= 2, "lstsq needs a matrix");
  const bool is_vector =
      given_b.dim() == 1 || given_b.sizes() == given_a.sizes().slice(0, given_a.dim() - 1);
  const Tensor b = HostDoubles(is_vector ? given_b.unsqueeze(-1) : given_b);
  const Tensor a = HostDoubles(given_a);
  const double epsilon = given_a.scalar_type() == at::kFloat ? 0x1p-23 : 0x1p-52;
  const double least =
      driver == "gels" ? 0
      : rcond >= 0     ? *rcond
                   : epsilon * static_cast<double>(rcond ? 1 : std::max(a.size(-2), a.size(-1)));
  const auto [u, s, vt] = Svd(a, /*full=*/false, /*with_vectors=*/true);
  const Tensor kept = s > s.slice(-1, 0, 1) * least;
  const Tensor x =
      vt.mT().matmul(u.mT().matmul(b) * at::where(kept, s.reciprocal(), 0).unsqueeze(-1));
  const Tensor none = given_a.new_empty({0});
  const bool has_residuals =
      a.size(-2) > a.size(-1) && driver != "gelsy" && kept.all().item<bool>();
  return {Like(is_vector ? x.squeeze(-1) : x, given_a),
          has_residuals ? Like((a.matmul(x) - b).square().sum(-2), given_a) : none,
          driver == "gels" ? none.to(at::kLong) : kept.sum(-1).to(given_a.device()),
          by_svd ? Like(s, given_a) : none};
}

const bool kLinearAlgebra = RegisterGeneralOps({
    {"_linalg_det", Typed<Determinant>},
    {"_linalg_eigh", Typed<Eigh>},
    {"_linalg_slogdet", Typed<LogDeterminant>},
    {"_linalg_solve_ex", Typed<Solve>},
    {"_linalg_svd", Typed<Svd>},
    Op("cholesky_inverse",
       [](In a, bool upper) { return CholeskySolve(Identities(a, Rank(a), Rank(a)), a, upper); }),
    {"cholesky_solve", Typed<CholeskySolve>},
    {"geqrf", Typed<Reflections>},
    {"linalg_cholesky_ex", Typed<CholeskyOf>},
    Op("linalg_householder_product",
       [](In a, In scales) { return ColumnsOfQ(a, scales, a.size(-1)); }),
    {"linalg_inv_ex", Typed<Inverse>},
    {"linalg_lstsq", Typed<LeastSquares>},
    {"linalg_lu", Typed<Plu>},
    {"linalg_lu_factor_ex", Typed<LuFactor>},
    {"linalg_lu_solve", Typed<LuSolve>},
    {"linalg_matrix_exp", Typed<MatrixExp>},
    {"linalg_qr", Typed<Qr>},
    Op("linalg_solve_triangular",
       [](In a, In b, bool upper, bool left, bool unit) {
         return Like(SolveTriangular(a, b, upper, left, unit), b);
       }),
    {"triangular_solve", Typed<OldSolveTriangular>},
});

}  // namespace

}  // namespace verbatim::numerics::general
