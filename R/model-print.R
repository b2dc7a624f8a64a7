#' The parameters of a model
#'
#' Lists a model's free and fixed parameters with their priors and units. Printing a model shows
#' the same. Design formulas expand to one row per cell once the levels are known from `trials`;
#' a cell that no trial falls in is left out.
#'
#' @inheritParams log_likelihood
#' @param trials Optionally, trials or a design as in [simulate_trials()].
#' @return A tibble with `parameter`, `free`, `value` (of a fixed parameter), `prior`, `unit` and
#'   `meaning`.
#' @export
#' @examples
#' model_parameters(model_ddm(v ~ congruency), ulrich_flanker)
model_parameters <- function(model, trials = NULL) {
  check_model(model)
  if (is.null(trials)) {
    parts <- lapply(names(model$parameters), unexpanded_settings, model)
    settings <- do.call(c, lapply(parts, `[[`, "settings"))
    notes <- unlist(lapply(parts, `[[`, "notes"))
  } else {
    check_class(trials, "data.frame", "as_trials")
    design <- bind_design(model, trials)
    settings <- design$settings[setdiff(names(design$settings), idle_coefficients(design))]
    notes <- ""
  }
  free <- vapply(settings, is.list, NA, USE.NAMES = FALSE)
  about <- unname(model$parameters[base_name(names(settings))])
  tibble::tibble(
    parameter = names(settings),
    free = free,
    value = vapply(unname(settings), function(x) if (is.list(x)) NA_real_ else x, 0),
    prior = ifelse(free, vapply(settings, format, ""), NA_character_),
    unit = vapply(about, `[[`, "", "unit"),
    meaning = sub("^, ", "", paste0(vapply(about, `[[`, "", "meaning"), notes))
  )
}

# What is known of one parameter before its levels are: the `settings` of the whole and of any cells
# that were named, with `notes` on those that may cover no cell.
unexpanded_settings <- function(name, model) {
  about <- model$parameters[[name]]
  given <- user_settings(model)
  given <- given[base_name(names(given)) == name]
  chosen <- given[[name]] %||% as.list(default_values(model))[[name]]
  whole <- chosen %||% prior_in_range(about$prior, name, about)
  mismatch <- chosen %||% about$mismatch_prior %||% whole
  sides <- paste0(name, c("[match]", "[mismatch]"))
  by_match <- about$by_accumulator && splits_by(model, name, "match")
  general <- if (by_match) {
    stats::setNames(list(whole, mismatch), sides)
  } else {
    stats::setNames(list(whole), name)
  }
  covered <- intersect(names(general), names(given))
  general[covered] <- given[covered]
  cells <- given[setdiff(names(given), c(name, names(general)))]
  notes <- rep(if (all(is_offset(names(cells)))) "" else ", in any other cells", length(general))
  if (!by_match && splits_by(model, name, "accumulator") && !identical(mismatch, whole)) {
    general[[sides[[2]]]] <- mismatch
    notes <- c(notes, ", in any cells that never match")
  }
  list(settings = c(general, cells), notes = c(notes, rep("", length(cells))))
}

#' @export
print.tiderace_model <- function(x, ...) {
  table <- model_parameters(x)
  setting <- ifelse(table$free, paste("~", table$prior), paste("=", signif(table$value, 4)))
  rows <- paste(" ", format(table$parameter), format(setting), format(table$unit), table$meaning)
  formulas <- vapply(x$formulas, format_terms, "")
  writeLines(c(
    sprintf("<tiderace model> %s: %s", x$name, x$title),
    if (length(formulas) > 0) c("Design:", paste(" ", names(formulas), "~", formulas)),
    if (any(table$free)) c("Free parameters and priors:", rows[table$free]),
    if (!all(table$free)) c("Fixed:", rows[!table$free]),
    if (any(lengths(x$formulas) > 1)) {
      "For the priors of added effects, see model_parameters(model, trials)."
    }
  ))
  invisible(x)
}
