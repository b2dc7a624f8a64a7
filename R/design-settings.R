# Which prior or fixed value each coefficient gets. Only names that a user has typed are read here.

base_name <- function(name) sub("\\[.*$", "", as.character(name))

# What stands in a name's brackets; "" without any.
bracket_text <- function(name) sub("^[^[]*\\[?(.*?)\\]?$", "\\1", name, perl = TRUE)

names_a_slope <- function(name, tags) {
  any(startsWith(paste0(bracket_text(name), ","), sprintf("%s,", tags)))
}

# Whether a name could be that of an effect or a slope, which a parameter's range does not limit.
# Levels may look like anything, so only the design can tell for sure.
may_be_effect <- function(name, formulas) {
  vapply(formulas[base_name(name)], has_effects, NA, USE.NAMES = FALSE) &
    startsWith(bracket_text(as.character(name)), "+")
}

user_settings <- function(model) c(as.list(model$fixed), model$priors)

# How many of its levels a name from `fixed` or `priors` gives for a coefficient: 0 for all of a
# part, Inf for the coefficient's own name, and -1 if it does not apply.
specificity <- function(given, coefficient, levels, added, tag) {
  if (given == coefficient) {
    return(Inf)
  }
  text <- bracket_text(given)
  if (!is.null(tag)) {
    if (!names_a_slope(given, tag)) {
      return(-1)
    }
    text <- substring(text, nchar(tag) + 2)
  }
  wanted <- if (text %in% levels) text else trimws(strsplit(text, ",")[[1]])
  in_order <- identical(wanted, unname(levels))
  some <- length(wanted) < max(length(levels), 1) && all(wanted %in% levels)
  if (!added && (in_order || some)) length(wanted) else -1
}

# Those of `given` that apply to an expand_part(): list(whole, each, used). `whole` is the setting
# of the part as a whole, and `each` has any closer one for each coefficient.
match_settings <- function(given, table, tag, call) {
  scores <- matrix(-1, length(given), nrow(table))
  for (i in seq_along(given)) {
    scores[i, ] <- unlist(
      Map(specificity, names(given)[[i]], table$name, table$levels, table$added, list(tag))
    )
  }
  each <- lapply(seq_len(nrow(table)), function(j) {
    closest <- given[scores[, j] > 0 & scores[, j] == max(scores[, j], 0)]
    if (length(unique(closest)) > 1) {
      cli::cli_abort(
        c(
          "{.val {names(closest)}} both cover {.val {table$name[[j]]}}.",
          i = "Give that cell its own prior or fixed value."
        ),
        call = call
      )
    }
    if (length(closest) > 0) closest[[1]]
  })
  whole <- which(scores[, 1] == 0)
  list(
    whole = if (length(whole) > 0) given[[max(whole)]],
    each = each,
    used = names(given)[rowSums(scores >= 0) > 0]
  )
}

# A prior or a fixed value for each row of a part's table, from match_settings().
part_settings <- function(expanded, matched, about, formula, part, rows, call) {
  table <- expanded$table
  sloped <- length(part$slopes) > 0
  whole <- matched$whole %||% if (sloped) slope_prior(about, formula, part) else about$prior
  settings <- lapply(seq_len(nrow(table)), function(j) {
    if (table$added[[j]]) {
      return(matched$each[[j]] %||% added_setting(whole, about, formula, sloped))
    }
    mismatching <- !sloped && all(rows[["match"]][expanded$weights[, j] != 0] == "mismatch")
    setting <- matched$each[[j]] %||%
      matched$whole %||%
      (if (mismatching) about$mismatch_prior) %||%
      whole
    if (sloped) setting else setting_in_range(setting, table$name[[j]], about, call)
  })
  stats::setNames(settings, table$name)
}

setting_in_range <- function(setting, name, about, call) {
  if (is.list(setting)) {
    return(prior_in_range(setting, name, about, call))
  }
  check_in_range(setting, name, about, call)
  setting
}

# An added effect is as uncertain as what it is added to, so that two cells differ by about as much
# as they would with a prior each.
added_setting <- function(whole, about, formula, sloped) {
  if (!is.list(whole)) {
    return(0)
  }
  if (sloped || formula$link == "identity") {
    return(prior_normal(0, prior_spread(whole)))
  }
  central <- prior_values(list(prior_in_range(whole, "", about)), cbind(c(-1, 1)))[, 1]
  prior_normal(0, diff(link_function(new_link(formula$link, about), central)) / 2)
}

# A plausible change in a parameter, on its link's scale. Where there is a limit it is a fifth of
# the way there from a typical value, which is what the figures for the log and the logit are too.
effect_size <- function(about, link) {
  if (link != "identity") {
    return(c(log = 0.2, logit = 0.4)[[link]])
  }
  prior <- prior_in_range(about$prior, "", about)
  room <- min(abs(prior_values(list(prior), cbind(0))[[1]] - c(about$lower, about$upper)))
  signif(if (is.finite(room)) room / 5 else prior_spread(prior) / 2, 2)
}

# The SD of a slope's default prior, for a change of `scale` in its covariate. A line through the
# origin has to reach the parameter's whole size.
slope_size <- function(about, formula) {
  if (has_cells(formula)) {
    return(effect_size(about, formula$link))
  }
  values <- prior_values(list(prior_in_range(about$prior, "", about)), cbind(c(-1, 1)))[, 1]
  signif(sqrt(mean(link_function(new_link(formula$link, about), values)^2)), 2)
}

part_scale <- function(formula, part) {
  prod(vapply(formula$covariates[part$slopes], function(x) x$scale %||% 1, 0))
}

slope_prior <- function(about, formula, part) {
  prior_normal(0, slope_size(about, formula) / part_scale(formula, part))
}

# The setting of a coefficient that is a sum of coordinates, which have the priors. `reference` is
# the prior that it would have if single coefficients were named.
implied_prior <- function(text, reference) {
  structure(list(text = text, reference = reference), class = "tiderace_implied_prior")
}

#' @export
format.tiderace_implied_prior <- function(x, ...) x$text
