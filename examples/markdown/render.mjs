// The worker module: plain functions, which know nothing of the pool.

import { readFileSync } from 'node:fs'
import { marked } from 'marked'

// Drops a byte order mark, and throws rather than garble another encoding.
const utf8 = new TextDecoder('utf-8', { fatal: true })

/** Markdown to HTML. HTML in the text passes through: sanitise the result if you don't trust it. */
export function render(text) {
  return marked.parse(text)
}

/** The HTML for a UTF-8 Markdown file. */
export function renderFile(path) {
  return render(utf8.decode(readFileSync(path)))
}
