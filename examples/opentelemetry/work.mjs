// The worker module.

import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import { context, propagation } from '@opentelemetry/api'
import { currentCall } from 'wakepool'
import { inSpan, provider } from './tracing.mjs'

/** The pool's `around`: gives each call a span, whose parent is the caller's. */
export function traced(next) {
  const { context: carrier, target } = currentCall()
  return context.with(propagation.extract(context.active(), carrier), () => inSpan(target, next))
}

/** The pool's `teardown`: exports the spans that the thread still holds. */
export const flush = () => provider.shutdown()

export async function pack(text) {
  const compact = await inSpan('minify', () => JSON.stringify(JSON.parse(text)))
  return inSpan('compress', () => promisify(gzip)(compact))
}
