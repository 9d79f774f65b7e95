// One example's step of an LSTM. It follows formulas.inc.

VERBATIM_INLINE void LstmStep(int64_t n, const LstmCell& pointers, const float* inputs,
                              float* out) {
  const LstmCell cell = pointers;
  float* const gates = cell.gates;
  AddArrays(4 * n, inputs, gates, gates);
  Apply<SigmoidOf>(2 * n, gates, gates);
  Apply<TanhOf>(n, gates + (2 * n), gates + (2 * n));
  Apply<SigmoidOf>(n, gates + (3 * n), gates + (3 * n));
  ForEach(n, [=](auto at) {
    const V added = Mul(at.Load(gates), at.Load(gates + (2 * n)));
    at.Store(MulAdd(at.Load(gates + n), at.Load(cell.old_state), added), cell.state);
  });
  Apply<TanhOf>(n, cell.state, cell.squashed);
  MultiplyArrays(n, gates + (3 * n), cell.squashed, out);
}

// A gradient fades as it goes back in time. Below 2^-80 it becomes zero, so that it is never slowed
// by subnormals.
VERBATIM_INLINE V Unfaded(V x) { return IfThenElse(Lt(Abs(x), Splat(0x1p-80F)), Splat(0), x); }

VERBATIM_INLINE void LstmStepBackward(int64_t n, const LstmCell& pointers, const float* grad,
                                      const float* later_grad, float* grad_state,
                                      float* grad_gates) {
  ForEach(n, [=, cell = pointers](auto at) {
    const auto through_sigmoid = [](V g, V y) { return Mul(Mul(g, Sub(Splat(1), y)), y); };
    const auto through_tanh = [](V g, V y) { return Mul(g, Sub(Splat(1), Mul(y, y))); };
    const V input = at.Load(cell.gates);
    const V forget = at.Load(cell.gates + n);
    const V candidate = at.Load(cell.gates + (2 * n));
    const V output = at.Load(cell.gates + (3 * n));
    const V squashed = at.Load(cell.squashed);
    const V of_out = Unfaded(Add(at.Load(grad), at.Load(later_grad)));
    const V of_state =
        Unfaded(Add(at.Load(grad_state), through_tanh(Mul(of_out, output), squashed)));
    at.Store(through_sigmoid(Mul(of_state, candidate), input), grad_gates);
    at.Store(through_sigmoid(Mul(of_state, at.Load(cell.old_state)), forget), grad_gates + n);
    at.Store(through_tanh(Mul(of_state, input), candidate), grad_gates + (2 * n));
    at.Store(through_sigmoid(Mul(of_out, squashed), output), grad_gates + (3 * n));
    at.Store(Mul(of_state, forget), grad_state);
  });
}
