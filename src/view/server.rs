//! Serves the page on loopback, to the one who was given its address and to no other site in their browser.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use retrocheck_batch::wording::describe;

use super::answers::PageQuestion;
use super::changes::WatchedFiles;
use super::{IS_ANSWERING, secret};
use crate::terminal;

const ANSWERS_AT_ONCE: usize = 4;
const MAX_QUESTION_BYTES: usize = 1 << 20;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

/// All that is served as it is. No path of a request ever reaches the file system.
const FILES: &[(&str, &str)] = files![
    "view.html",
    "base.css",
    "view.css",
    "dom.js",
    "verdicts.js",
    "view/main.js",
    "view/ask.js",
    "view/changes.js",
    "view/address.js",
    "view/source.js",
    "view/sidebar.js",
    "view/stepper.js",
    "view/picker.js",
    "view/editor.js",
    "view/outcome.js",
    "view/review.js"
];

pub struct Server {
    listener: TcpListener,
    port: u16,
    /// The first part of every path that is served.
    secret: String,
    watched: WatchedFiles,
    /// Held while a source may be written.
    writing: Mutex<()>,
}

/// A status, a type of content and the content.
type Reply = (StatusCode, &'static str, Vec<u8>);

fn text(status: StatusCode, text: impl Into<Vec<u8>>) -> Reply {
    (status, "text/plain", text.into())
}

impl Server {
    pub fn bind(port: u16, watched: WatchedFiles) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(|| format!("cannot listen on port {port}"))?;
        let warn = |error: &anyhow::Error| {
            let problem = describe(error);
            terminal::message("warning", format_args!("the address will be another after a restart: {problem}"));
        };
        let lasting = (port != 0).then(|| secret::lasting(port).inspect_err(warn).ok()).flatten();
        let secret = lasting.map_or_else(secret::fresh, Ok)?;
        Ok(Self { port: listener.local_addr()?.port(), listener, secret, watched, writing: Mutex::new(()) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.secret)
    }

    pub fn serve(self) -> Result<()> {
        let (listener, server) = (self.listener.try_clone()?, Arc::new(self));
        listener.set_nonblocking(true)?;
        let router = Router::new().fallback(move |request| server.respond(request));
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().max_blocking_threads(ANSWERS_AT_ONCE).build()?;
        Ok(runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })?)
    }

    async fn respond(self: Arc<Self>, request: Request) -> impl IntoResponse {
        let (head, body) = request.into_parts();
        let answer = async || {
            let body = to_bytes(body, MAX_QUESTION_BYTES).await.context("a request may have at most 1 MiB")?;
            let (server, is_question) = (Arc::clone(&self), head.method == Method::POST);
            tokio::task::spawn_blocking(move || if is_question { server.ask(&body) } else { server.stamps() }).await?
        };
        let (status, kind, content) = match self.reply_at_once(&head) {
            Some(reply) => reply,
            None => answer().await.unwrap_or_else(|error| text(StatusCode::BAD_REQUEST, describe(&error))),
        };
        let guards = [
            ("content-security-policy", POLICY),
            ("x-content-type-options", "nosniff"),
            ("cross-origin-resource-policy", "same-origin"),
            ("referrer-policy", "same-origin"),
            ("cache-control", "no-store"),
        ];
        (status, guards, [("content-type", format!("{kind}; charset=utf-8"))], content)
    }

    /// Refuses a request, or serves a fixed file. `None` for a valid question or for the stamps, which take time.
    fn reply_at_once(&self, request: &Parts) -> Option<Reply> {
        let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let refuse = |why| Some(text(StatusCode::FORBIDDEN, why));
        // Any port, since it may have been forwarded.
        let is_loopback = |host: &&str| matches!(host.split(':').next(), Some("127.0.0.1" | "localhost"));
        let Some(host) = header("host").filter(is_loopback) else { return refuse("That host is not served.") };
        if header("origin").is_some_and(|origin| origin != format!("http://{host}"))
            || header("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
        {
            return refuse("Other sites may not use this page. Paste its address into the address bar.");
        }
        let Some(path) = request.uri.path().strip_prefix(&format!("/{}/", self.secret)) else {
            return refuse("Open the whole address that `retrocheck view` printed.");
        };
        let path = if path.is_empty() { "view.html" } else { path };
        match (&request.method, FILES.iter().find(|(name, _)| *name == path)) {
            (&Method::GET, Some((name, content))) => Some((StatusCode::OK, kind_of(name), content.as_bytes().to_vec())),
            (&Method::POST, _) if path == "ask" && header("content-type") == Some("application/json") => None,
            (&Method::GET, _) if path == "stamps" => None,
            _ => Some(text(StatusCode::NOT_FOUND, "There is no such page.")),
        }
    }

    fn stamps(&self) -> Result<Reply> {
        Ok((StatusCode::OK, "application/json", serde_json::to_vec(&self.watched.stamps())?))
    }

    fn ask(&self, body: &[u8]) -> Result<Reply> {
        let question: PageQuestion = serde_json::from_slice(body)?;
        let _turn = question.writes().then(|| self.writing.lock().unwrap_or_else(PoisonError::into_inner));
        let mut command = Command::new("/proc/self/exe");
        command.args(std::env::args_os().skip(1)).env(IS_ANSWERING, "1");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // If the child ends before it reads this, its own error is the one to report.
        let _ = child.stdin.take().map(|mut input| input.write_all(body));
        let output = child.wait_with_output()?;
        Ok(match output.status.success() {
            true => (StatusCode::OK, "application/json", output.stdout),
            false => text(StatusCode::UNPROCESSABLE_ENTITY, output.stderr),
        })
    }
}

fn kind_of(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        _ => "text/javascript",
    }
}
