#' Prior distributions
#'
#' Pass these to a model's `priors`, as in `model_ddm(priors = list(v = prior_normal(0.2, 0.1)))`.
#' A prior is truncated to `lower` and `upper`, and to the range that its parameter allows.
#'
#' @param mean,sd Mean and standard deviation before truncation.
#' @param location,scale,df Centre, scale and degrees of freedom of Student's t. It resembles a
#'   normal near its centre, but gives way to data that lie far from it.
#' @param meanlog,sdlog Mean and standard deviation of the logarithm.
#' @param shape,rate Shape and rate, as in [stats::dgamma()].
#' @param shape1,shape2 Shapes, as in [stats::dbeta()].
#' @param lower,upper Truncation points.
#' @return A prior.
#' @name priors
#' @examples
#' prior_normal(0.3, 0.3, lower = 0)
#' model_ddm(priors = list(a = prior_gamma(2, 20), v = prior_lognormal(-1, 0.5)))
#' model_ddm(priors = list(lapse = prior_beta(1, 200)))
NULL

#' @rdname priors
#' @export
prior_normal <- function(mean, sd, lower = -Inf, upper = Inf) {
  check_number(mean)
  check_positive(sd)
  new_prior("normal", c(mean, sd), lower, upper)
}

#' @rdname priors
#' @export
prior_t <- function(location, scale, df = 4, lower = -Inf, upper = Inf) {
  check_number(location)
  check_positive(scale)
  check_number(df, min = 1)
  new_prior("t", c(location, scale, df), lower, upper)
}

#' @rdname priors
#' @export
prior_lognormal <- function(meanlog, sdlog, lower = 0, upper = Inf) {
  check_number(meanlog)
  check_positive(sdlog)
  new_prior("lognormal", c(meanlog, sdlog), lower, upper, support = c(0, Inf))
}

#' @rdname priors
#' @export
prior_gamma <- function(shape, rate, lower = 0, upper = Inf) {
  check_positive(shape)
  check_positive(rate)
  new_prior("gamma", c(shape, rate), lower, upper, support = c(0, Inf))
}

#' @rdname priors
#' @export
prior_beta <- function(shape1, shape2, lower = 0, upper = 1) {
  check_positive(shape1)
  check_positive(shape2)
  new_prior("beta", c(shape1, shape2), lower, upper, support = c(0, 1))
}

#' @rdname priors
#' @export
prior_uniform <- function(lower, upper) {
  check_number(lower)
  check_number(upper)
  new_prior("uniform", c(lower, upper), lower, upper)
}

new_prior <- function(
  family,
  arguments,
  lower,
  upper,
  support = c(-Inf, Inf),
  call = rlang::caller_env()
) {
  check_number(lower, infinite = TRUE, call = call)
  check_number(upper, infinite = TRUE, call = call)
  prior <- structure(
    list(family = family, arguments = as.double(arguments), lower = lower, upper = upper),
    class = "tiderace_prior"
  )
  truncate_prior(prior, support[[1]], support[[2]], "The prior", call)
}

truncate_prior <- function(prior, lower, upper, label, call = rlang::caller_env()) {
  prior$lower <- as.double(max(prior$lower, lower))
  prior$upper <- as.double(min(prior$upper, upper))
  if (prior$lower >= prior$upper || !(cpp_prior_mass(prior) > 1e-100)) {
    cli::cli_abort(
      "{label} has no mass between its lower limit, {prior$lower}, and its upper, {prior$upper}.",
      call = call
    )
  }
  prior
}

# Rows of standard normal scores become rows of parameters with the priors' distribution.
prior_values <- function(priors, scores) {
  structure(cpp_prior_values(priors, scores), dimnames = list(NULL, names(priors)))
}

prior_draws <- function(priors, n, stream) {
  prior_values(priors, cpp_normal_draws(n, length(priors), stream))
}

# The `sd` of a normal prior or the `scale` of a t; otherwise half the width of the central 68%.
prior_spread <- function(prior) {
  if (prior$family %in% c("normal", "t")) {
    return(prior$arguments[[2]])
  }
  diff(prior_values(list(prior), cbind(c(-1, 1)))[, 1]) / 2
}

#' @export
format.tiderace_prior <- function(x, ...) {
  labels <- if (x$family == "t") c("", "", "df = ")
  text <- sprintf("%s(%s)", x$family, toString(paste0(labels, signif(x$arguments, 4))))
  if (x$family != "uniform" && (is.finite(x$lower) || is.finite(x$upper))) {
    text <- paste(text, format_range(x$lower, x$upper))
  }
  text
}

format_range <- function(lower, upper, closed = FALSE) {
  if (is.infinite(upper)) {
    paste(if (closed) ">=" else ">", signif(lower, 4))
  } else if (is.infinite(lower)) {
    paste("<", signif(upper, 4))
  } else {
    sprintf("in %s%s, %s)", if (closed) "[" else "(", signif(lower, 4), signif(upper, 4))
  }
}

#' @export
print.tiderace_prior <- function(x, ...) {
  cat(format(x), "\n", sep = "")
  invisible(x)
}
