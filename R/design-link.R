# A link as list(name, lower, upper). The logit spans the parameter's range.
new_link <- function(name, parameter) {
  list(name = name %||% "identity", lower = parameter$lower, upper = parameter$upper)
}

# From a parameter's own scale to the one on which effects add up. `x` keeps its shape.
link_function <- function(link, x) replace(x, TRUE, cpp_link(link, x, inverse = FALSE))

inverse_link <- function(link, x) replace(x, TRUE, cpp_link(link, x, inverse = TRUE))

# The ends of the parameter's range on the link's scale.
link_limits <- function(link) {
  ends <- c(link$lower, link$upper)
  switch(link$name, identity = ends, log = log(pmax(ends, 0)), logit = c(-Inf, Inf))
}

check_link <- function(link, name, parameter, call) {
  if (link == "logit" && !is.finite(parameter$upper - parameter$lower)) {
    cli::cli_abort(
      c(
        "{.code logit({name})} needs a parameter with two limits.",
        i = if (parameter$lower >= 0) "For a positive one, use {.code log({name})}."
      ),
      call = call
    )
  }
  if (link == "log" && parameter$upper <= 0) {
    cli::cli_abort("{.code log({name})} needs a parameter that can be positive.", call = call)
  }
}

# The parameter as its link restricts it.
linked_parameter <- function(parameter, formula) {
  if (identical(formula$link, "log") && parameter$lower < 0) {
    parameter[c("lower", "closed")] <- list(0, FALSE)
  }
  parameter
}
