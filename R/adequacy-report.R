# Puts the findings of the adequacy checks into words.

# `runs`, from run_table(), with the columns `adequate` and `inadequacy`.
add_adequacy <- function(runs, fit) {
  findings <- adequacy_findings(fit)
  if (is_hierarchical(fit)) {
    findings$text <- attributed(findings)
  }
  owners <- fit$populations %||% fit$jobs
  by <- c("model", if (is_hierarchical(fit)) "group" else "subject")
  found <- vctrs::vec_split(findings, findings[by])
  each <- found$val[vctrs::vec_match(owners[by], found$key)]
  verdict <- function(x) {
    if (is.null(x)) {
      TRUE
    } else if (all(x$kind == "unchecked")) {
      NA
    } else {
      FALSE
    }
  }
  runs$adequate <- replace(vapply(each, verdict, NA), vapply(owners$result, has_failed, NA), NA)
  runs$inadequacy <- vapply(
    each,
    function(x) {
      words <- lapply(unique(x$kind), function(k) c(x$text[x$kind == k], adequacy_advice[[k]]))
      paste(unlist(words), collapse = " ")
    },
    ""
  )
  runs
}

attributed <- function(findings) {
  population <- ifelse(is.na(findings$group), "Population", paste("Group", findings$group))
  who <- ifelse(is.na(findings$subject), population, paste("Subject", id_text(findings$subject)))
  sprintf("%s: %s", who, findings$text)
}

# Lines for print(): one example of each kind for each model, however many subjects there are.
format_adequacy <- function(fit) {
  findings <- adequacy_findings(fit, run_custom = FALSE)
  if (nrow(findings) == 0) {
    return(character())
  }
  wrap <- function(text, lead) strwrap(text, indent = lead, exdent = lead + 2)
  kinds <- lapply(intersect(names(adequacy_advice), findings$kind), function(kind) {
    alike <- findings[findings$kind == kind, ]
    examples <- lapply(vctrs::vec_split(alike, alike$model)$val, function(x) {
      wrap(paste0("* ", x$model[[1]], ". ", attributed(x[1, ]), likewise(x)), 0)
    })
    c(unlist(examples), strwrap(adequacy_advice[[kind]], prefix = "  "))
  })
  c("", "Adequacy checks (see ?adequacy; diagnostics() has every finding):", unlist(kinds))
}

# Names a few of the subjects, other than the first, that have one kind of finding.
likewise <- function(findings, most = 5) {
  others <- setdiff(findings$subject[!is.na(findings$subject)], findings$subject[1])
  if (length(others) == 0) {
    return("")
  }
  sprintf(
    " Likewise subject%s %s%s.",
    if (length(others) > 1) "s" else "",
    toString(id_text(utils::head(others, most))),
    if (length(others) > most) sprintf(" and %d more", length(others) - most) else ""
  )
}
