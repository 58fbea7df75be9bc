import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** The Markdown files under `folder`. Links to folders are not followed, so none can loop. */
export function* findMarkdown(folder, onError) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name)
    try {
      if (entry.isDirectory()) yield* findMarkdown(path, onError)
      else if (/\.(md|markdown)$/i.test(entry.name) && statSync(path).isFile()) yield path
    } catch (error) {
      onError(path, error)
    }
  }
}
