# Turns a design from bind_design() into what the C++ core evaluates. Cells that give the kernel
# the same inputs are merged, so that they are solved once.
#
#   kernel, map  external pointers to the C++ model and the map from parameters to its inputs
#   merged       for each of design$cells, the index from 0 of its merged cell
compile_design <- function(model, design) {
  kernel <- model_kernel(model$kernel, design)
  responses <- length(design$coding$responses)
  inputs <- c(cpp_parameter_names(kernel, responses), names(attention_parameters()))
  maps <- lapply(inputs, input_map, model = model, design = design)
  cells <- design$cells
  offset <- matrix(unlist(lapply(maps, `[[`, "offset")), nrow(cells))
  slopes <- do.call(cbind, lapply(maps, `[[`, "slopes"))
  distractor <- if ("congruency" %in% intersect(model$factors, names(cells))) {
    unname(distractor_signs[as.character(cells$congruency)])
  } else {
    rep(0, nrow(cells))
  }
  target <- cell_targets(cells, design$coding) - 1L
  if (model$coding == "accuracy") {
    target[] <- 0L
  }
  # A user's function sees the whole cell, so no two cells can be assumed alike.
  own_cell <- if (inherits(model$kernel, "tiderace_builtin")) 0 else seq_len(nrow(cells))
  merged <- vctrs::vec_group_id(cbind(offset, slopes, distractor, target, own_cell))
  first <- which(!duplicated(merged))
  about <- lapply(base_name(inputs), function(x) model$parameters[[x]] %||% parameter(NULL, ""))
  map <- cpp_design(
    as.character(names(design$priors)),
    t(offset[first, , drop = FALSE]),
    t(slopes[first, , drop = FALSE]),
    lower = vapply(about, `[[`, 0, "lower"),
    upper = vapply(about, `[[`, 0, "upper"),
    index = first - 1L,
    distractor = distractor[first],
    target = target[first],
    responses
  )
  list(kernel = kernel, map = map, merged = as.integer(merged) - 1L)
}

# linear_map() for one kernel input, such as "a" or "v[2]", with a row for each cell.
input_map <- function(input, model, design) {
  name <- base_name(input)
  count <- nrow(design$cells)
  if (name %in% names(model$constants)) {
    return(list(
      offset = rep(model$constants[[name]], count),
      slopes = matrix(0, count, length(design$priors))
    ))
  }
  accumulator <- if (input == name) 1 else as.integer(sub("^.*\\[(.*)\\]$", "\\1", input))
  rows <- (seq_len(count) - 1) * nrow(design$rows) / count + accumulator
  map <- linear_map(design, name)
  map <- list(offset = map$offset[rows], slopes = map$slopes[rows, , drop = FALSE])
  if (name == "z" && has_side_bias(model)) {
    # The kernel's upper bound is the correct response, so the second stimulus sees 1 - z.
    flipped <- cell_targets(design$cells, design$coding) == 2
    map$offset[flipped] <- 1 - map$offset[flipped]
    map$slopes[flipped, ] <- 0 - map$slopes[flipped, ]
  }
  map
}

# One set of parameters a row, with a column for each name given.
as_parameter_sets <- function(parameters, call = rlang::caller_env()) {
  if (is.data.frame(parameters)) {
    parameters <- as.matrix(as.data.frame(parameters)[!startsWith(names(parameters), ".")])
  } else if (!is.matrix(parameters) && length(parameters) > 0) {
    parameters <- t(unlist(parameters))
  }
  if (!is.numeric(parameters) || is.null(colnames(parameters))) {
    cli::cli_abort(
      "{.arg parameters} must be named numbers: a vector, or a matrix or data frame of sets.",
      call = call
    )
  }
  parameters
}

# Checks the names of parameter sets once, and returns a function that checks their values and
# returns them in the design's order, one set a column.
parameter_reader <- function(model, design, given, call) {
  check_named(stats::setNames(nm = given), "parameters", call)
  check_known(given, names(design$settings), "parameter", "`parameters`", call)
  free <- names(design$priors)
  absent <- setdiff(free, c(given, idle_coefficients(design)))
  if (length(absent) > 0) {
    cli::cli_abort("{.arg parameters} lacks {.val {absent}}.", call = call)
  }
  about <- model$parameters[base_name(free)]
  about[is_offset(free)] <- list(parameter(NULL, ""))
  ranges <- lapply(c(lower = "lower", upper = "upper", closed = "closed"), function(field) {
    unlist(lapply(unname(about), `[[`, field))
  })
  position <- match(free, given)
  unused <- is.na(position)
  fixed <- unlist(design$settings[setdiff(given, free)])
  additive <- unique(base_name(Filter(is_offset, names(design$settings))))
  function(sets, call) {
    values <- t(sets[, position, drop = FALSE])
    if (!all(in_range(values, ranges) | unused)) {
      for (i in which(!unused)) {
        check_in_range(values[i, ], free[[i]], about[[i]], call)
      }
    }
    values[unused, ] <- 0
    for (name in names(fixed)) {
      check_still_fixed(sets[, name], name, fixed[[name]], call)
    }
    for (name in additive) {
      check_in_range(
        cell_values(model, design, name, t(values)),
        name,
        model$parameters[[name]],
        call
      )
    }
    values
  }
}

check_still_fixed <- function(x, name, value, call) {
  if (!isTRUE(all(x == value))) {
    cli::cli_abort(
      c(
        "Parameter {.val {name}} is fixed at {value} here, so cannot be {x[!x %in% value][[1]]}.",
        i = "Set it with the model's {.arg fixed}."
      ),
      call = call
    )
  }
}
