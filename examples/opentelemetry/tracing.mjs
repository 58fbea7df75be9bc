// Sets up OpenTelemetry. Threads share no globals, so each of them imports this.

import { threadId } from 'node:worker_threads'
import { context, propagation, SpanStatusCode, trace } from '@opentelemetry/api'
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks'
import { ExportResultCode, W3CTraceContextPropagator } from '@opentelemetry/core'
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace'

/** Prints each span as a line of JSON. A service would put an OTLP exporter here. */
const exporter = {
  export(spans, done) {
    for (const span of spans) {
      const { traceId, spanId } = span.spanContext()
      const { name, parentSpanContext: parent, status } = span
      const fields = { traceId, spanId, parentId: parent?.spanId, error: status.message }
      console.log(JSON.stringify({ name, threadId, ...fields }))
    }
    done({ code: ExportResultCode.SUCCESS })
  },
  async shutdown() {},
}

export const provider = new TracerProvider({
  spanProcessors: [new BatchSpanProcessor({ exporter })],
})
trace.setGlobalTracerProvider(provider)
context.setGlobalContextManager(new AsyncLocalStorageContextManager())
propagation.setGlobalPropagator(new W3CTraceContextPropagator())

const tracer = trace.getTracer('example')

/** Runs `work` in a new span, which is a child of the active one. */
export const inSpan = (name, work) =>
  tracer.startActiveSpan(name, async (span) => {
    try {
      return await work()
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR, message: error.message })
      throw error
    } finally {
      span.end()
    }
  })
