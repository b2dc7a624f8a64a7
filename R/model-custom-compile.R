# Compiles a user's C++ model, and keeps the library for other sessions.

# The address of the model's entry point, for the instruction set in use.
compiled_symbol <- function(source, call) {
  lanes <- c(avx512 = 16, avx2 = 8, baseline = 4)[[instruction_set()]]
  the$headers <- the$headers %||% header_digests()
  hash <- rlang::hash(paste(
    c(
      source,
      included_digests(source),
      lanes,
      the$headers,
      R.version$platform,
      R.version$version.string
    ),
    collapse = "\n"
  ))
  if (is.null(the$compiled[[hash]])) {
    # Each process loads a copy of its own, which no other can replace or prune while it is in use.
    folder <- tempfile("tiderace-", tempdir(check = TRUE))
    dir.create(folder)
    library <- file.path(folder, paste0("model_", hash, .Platform$dynlib.ext))
    symbol <- if (fetch_library(hash, library)) {
      tryCatch(load_symbol(library), error = function(error) NULL)
    }
    if (is.null(symbol)) {
      compile_library(source, lanes, library, call)
      symbol <- load_symbol(library)
      store_library(hash, library)
    }
    the$compiled <- c(the$compiled, stats::setNames(list(symbol), hash))
  }
  the$compiled[[hash]]
}

include_folder <- function() system.file("include", package = "tiderace", mustWork = TRUE)

header_digests <- function() {
  files <- list.files(include_folder(), recursive = TRUE, full.names = TRUE)
  unname(tools::md5sum(sort(files, method = "radix")))
}

# Digests of the user's own files that some source includes, directly or not. It is compiled in a
# folder of its own, so it can reach them only by a full path.
included_digests <- function(source, folder = NULL, seen = character()) {
  lines <- unlist(strsplit(source, "\n", fixed = TRUE, useBytes = TRUE))
  directive <- '^\\s*#\\s*include\\s*["<]([^">]+)[">].*'
  paths <- sub(directive, "\\1", grep(directive, lines, value = TRUE, useBytes = TRUE))
  paths <- c(grep("^(/|[A-Za-z]:)", paths, value = TRUE), file.path(folder, paths))
  paths <- setdiff(normalizePath(paths[utils::file_test("-f", paths)]), seen)
  deeper <- lapply(paths, function(path) {
    included_digests(readLines(path, warn = FALSE), dirname(path), c(seen, paths))
  })
  c(unname(tools::md5sum(paths)), unlist(deeper))
}

load_symbol <- function(library) getNativeSymbolInfo("tiderace_simulate", dyn.load(library))$address

# Everything is copied into one folder, so that no path has to survive make and the shell.
compile_library <- function(source, lanes, library, call) {
  previous <- setwd(dirname(library))
  on.exit(setwd(previous))
  # R CMD check names a start-up file by a relative path, which a child R would fail to find.
  startup <- Sys.getenv("R_TESTS")
  Sys.setenv(R_TESTS = "")
  on.exit(Sys.setenv(R_TESTS = startup), add = TRUE)
  unlink(library)
  file.copy(include_folder(), ".", recursive = TRUE, copy.mode = FALSE)
  writeLines(source, "model.cpp", useBytes = TRUE)
  writeLines(
    c("CXX_STD = CXX17", paste0("PKG_CPPFLAGS = -Iinclude -DTIDERACE_WIDTH=", lanes)),
    "Makevars"
  )
  output <- shlib("model.cpp", basename(library))
  if (!file.exists(library)) abort_compilation(output, call)
}

shlib <- function(source, library) {
  suppressWarnings(system2(
    file.path(R.home("bin"), "R"),
    c("CMD", "SHLIB", "-o", library, source),
    stdout = TRUE,
    stderr = TRUE
  ))
}

# An empty file tells a missing compiler from a mistake in the model. The compiler's words are
# passed to rlang, which unlike cli reads no markup in them and keeps their layout.
abort_compilation <- function(output, call) {
  probe <- paste0("probe", .Platform$dynlib.ext)
  writeLines("int probe;", "probe.cpp")
  shlib("probe.cpp", probe)
  output <- iconv(output, "", "UTF-8", sub = "byte")
  if (file.exists(probe)) {
    heading <- "The C++ model did not compile:"
    first <- c(grep("(error|undefined)[: ]", output), 1)[[1]]
    output <- grep(
      "^make|^In file included|^ +from ",
      output[first:length(output)],
      invert = TRUE,
      value = TRUE
    )
  } else {
    heading <- paste(
      "No working C++17 compiler was found. Install Rtools on Windows, the Xcode command line",
      "tools on macOS, or g++ and make on Linux; or write the model in R."
    )
  }
  text <- paste(c(heading, substr(utils::head(output, 15), 1, 200)), collapse = "\n")
  rlang::abort(text, class = "tiderace_compile_error", call = call, use_cli_format = FALSE)
}

# CRAN allows a package this folder if it is kept small, though not during checks.
cache_folder <- function() {
  checking <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
  folder <- getOption("tiderace.cache") %||%
    if (checking) tempdir() else tools::R_user_dir("tiderace", "cache")
  check_string(folder, "options(tiderace.cache)", call = NULL)
  file.path(folder, "compiled")
}

# A cached file is named <hash of the model>-<its own MD5>, since loading a damaged library can
# crash R.
cached_libraries <- function(hash = "[0-9a-f]{32}") {
  list.files(cache_folder(), paste0("^", hash, "-[0-9a-f]{32}$"), full.names = TRUE)
}

fetch_library <- function(hash, library) {
  for (cached in cached_libraries(hash)) {
    copied <- suppressWarnings(file.copy(cached, library, overwrite = TRUE))
    if (copied && endsWith(cached, tools::md5sum(library))) {
      Sys.setFileTime(cached, Sys.time())
      return(TRUE)
    }
  }
  FALSE
}

# Renaming is atomic, so processes that compile at once do no harm. Where the cache cannot be
# written, each session compiles for itself.
store_library <- function(hash, library, keep = 50) {
  folder <- cache_folder()
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  partial <- tempfile("partial-", folder)
  on.exit(unlink(partial))
  suppressWarnings(
    file.copy(library, partial) &&
      file.rename(partial, file.path(folder, paste0(hash, "-", tools::md5sum(library))))
  )
  cached <- cached_libraries()
  unlink(cached[order(file.mtime(cached), decreasing = TRUE)][-seq_len(keep)])
}
