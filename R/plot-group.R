#' @rdname compare_group
#' @export
autoplot.tiderace_group_comparison <- function(object, ...) {
  rlang::check_dots_empty()
  measures <- in_order(c("Frequency in the population", "Protected exceedance probability"))
  table <- tibble::tibble(
    model = rep(in_order(object$model), 2),
    measure = rep(measures, each = nrow(object)),
    value = c(object$frequency, object$protected_exceedance),
    lower = c(object$lower, object$protected_lower),
    upper = c(object$upper, object$protected_exceedance),
    reliable = rep(object$reliable, 2)
  )
  ggplot2::ggplot(table, ggplot2::aes(.data$model, .data$value, colour = .data$model)) +
    ggplot2::geom_hline(yintercept = 1 / nrow(object), linetype = "dotted", colour = "grey40") +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), na.rm = TRUE) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$reliable), size = 2.6) +
    ggplot2::facet_wrap("measure") +
    ggplot2::scale_y_continuous(limits = c(0, 1)) +
    scale_categories(table$model, guide = "none", settings = summary_settings(object)) +
    scale_reliable(table$reliable) +
    theme_tiderace() +
    fit_x_labels(table$model, 2) +
    ggplot2::labs(
      x = "Model",
      y = "Probability",
      caption = caption(
        "Bars: 95% intervals on the left, and on the right what numerical error could take away.",
        "Dotted line: chance.",
        sprintf("Probability that all models are equally frequent: %.3f.", object$omnibus_risk[[1]])
      )
    )
}
