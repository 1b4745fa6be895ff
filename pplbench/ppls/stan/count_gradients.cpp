// A library that stands in front of one with BridgeStan's interface, and counts the gradients of one chain.
// It is linked to that library, which supplies every other function.

#include <dlfcn.h>

#define FORWARD(name, ...)                                                         \
  static auto next = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
  return next(__VA_ARGS__)

extern "C" {

// The caller gives an entry for each iteration, and one more. Writing a draw ends an iteration.
long* gradients;
long iterations, iteration;

int bs_log_density_gradient(void* model, bool propto, bool jacobian, const double* position, double* value,
                            double* gradient, char** error) {
  ++gradients[iteration < iterations ? iteration : iterations];
  FORWARD(bs_log_density_gradient, model, propto, jacobian, position, value, gradient, error);
}

int bs_param_constrain(void* model, bool transformed, bool generated, const double* position, double* values,
                       void* rng, char** error) {
  ++iteration;
  FORWARD(bs_param_constrain, model, transformed, generated, position, values, rng, error);
}
}
