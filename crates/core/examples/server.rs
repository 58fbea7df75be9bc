//! An HTTP server whose handlers run on four threads, so that `/` answers while `/sleep` blocks one.
//!
//! Usage: `cargo run --example server -- [PORT] [SLEEP_MS]`, by default 7878 and 5000.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use wakepool_core::ThreadPool;

const MAX_HEAD_BYTES: u64 = 16 * 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let port: u16 = args.next().map_or(Ok(7878), |port| port.parse())?;
    let sleep = Duration::from_millis(args.next().map_or(Ok(5000), |ms| ms.parse())?);

    let listener = TcpListener::bind(("127.0.0.1", port))?;
    let pool = ThreadPool::new(4);
    println!("Listening on http://{}", listener.local_addr()?);
    for stream in listener.incoming() {
        pool.execute(move || {
            if let Err(error) = stream.and_then(|stream| serve(&stream, sleep)) {
                eprintln!("A connection failed: {error}");
            }
        });
    }
    Ok(())
}

fn serve(mut stream: &TcpStream, sleep: Duration) -> io::Result<()> {
    // A client that says nothing must not keep a thread.
    stream.set_read_timeout(Some(Duration::from_secs(5)))?;
    let mut lines = BufReader::new(stream.take(MAX_HEAD_BYTES)).lines();
    let request = lines.next().transpose()?.unwrap_or_default();
    // Closing with the headers unread would reset the connection.
    while lines
        .next()
        .transpose()?
        .is_some_and(|line| !line.is_empty())
    {}

    let (status, title) = match request.split([' ', '?']).nth(1) {
        Some("/") => ("200 OK", "Hello from a thread"),
        Some("/sleep") => {
            println!("Sleeping");
            thread::sleep(sleep);
            ("200 OK", "Hello from a thread")
        }
        _ => ("404 Not Found", "Not found"),
    };
    let html = format!("<!doctype html>\n<title>{title}</title>\n<h1>{title}</h1>\n");
    let headers = "Content-Type: text/html; charset=utf-8\r\nConnection: close";
    let length = html.len();
    let response =
        format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{html}");
    stream.write_all(response.as_bytes())
}
