// Takes the place of CmdStan's main, which cannot repeat a gradient. Its argument is the data's file.
//
// It answers each line of standard input with a line of numbers on standard output:
//     density FILE    moves to the point in FILE, and gives the log density there, with no Jacobian
//     gradient COUNT  takes the gradient COUNT times, and gives the log density and the gradient

#include <stan/callbacks/logger.hpp>
#include <stan/io/json/json_data.hpp>
#include <stan/math/prim/core/init_threadpool_tbb.hpp>
#include <stan/model/gradient.hpp>
#include <stan/model/model_base.hpp>

#include <fstream>
#include <iostream>
#include <string>

stan::model::model_base& new_model(stan::io::var_context& data, unsigned int seed, std::ostream* messages);

stan::json::json_data read_json(const std::string& path) {
  std::ifstream file(path);
  return stan::json::json_data(file);
}

void serve(const stan::model::model_base& model) {
  stan::callbacks::logger silent;
  Eigen::VectorXd position(model.num_params_r()), gradient;
  std::string request, argument;
  std::cout.precision(17);
  while (std::cin >> request >> std::ws && std::getline(std::cin, argument)) {
    if (request == "density") {
      model.transform_inits(read_json(argument), position, nullptr);
      std::cout << model.log_prob(position, nullptr);
    } else {
      double value = 0;
      for (long left = std::stol(argument); left > 0; --left)
        stan::model::gradient(model, position, value, gradient, silent);  // as Stan's leapfrog does
      std::cout << value;
      for (Eigen::Index index = 0; index < gradient.size(); ++index)
        std::cout << ' ' << gradient[index];
    }
    std::cout << std::endl;
  }
}

int main(int, const char* arguments[]) {
  try {
    stan::math::init_threadpool_tbb();  // from STAN_NUM_THREADS, as CmdStan's main does
    stan::json::json_data data = read_json(arguments[1]);
    serve(new_model(data, 0, nullptr));
  } catch (const std::exception& error) {
    std::cerr << error.what() << std::endl;
    return 1;
  }
}
