import { Callable } from '../call/callable.js'
import type { Untyped } from '../call/types.js'
import { Control } from './control.js'
import { actorSettings } from './options.js'
import type {
  CloseOptions,
  CommonOptions,
  ExportName,
  PoolStats,
  RoomOptions,
  StatsOptions,
} from './types.js'

type AnyClass = new (...args: never[]) => unknown
type UntypedClasses = Record<string, new (...args: unknown[]) => Untyped>
type ClassIn<Exports> = string &
  { [Name in keyof Exports]-?: Exports[Name] extends AnyClass ? Name : never }[keyof Exports]

/** The instance of a class or, for a union of classes, all of their methods. */
export type Methods<Class> = (
  Class extends new (...args: never[]) => infer Instance ? (instance: Instance) => void : never
) extends (instance: infer All) => void
  ? All
  : never

type ConstructorArgs<Class> = Class extends new (...args: infer Args) => unknown
  ? [] extends Args
    ? {
        /** For the constructor. They are copied, as a call's are. */
        args?: Readonly<Args> | undefined
      }
    : {
        /** For the constructor. They are copied, as a call's are. */
        args: Readonly<Args>
      }
  : never

/**
 * Options for an actor. `concurrency` defaults to `Infinity`. Unless `grace` is set, a cancelled
 * call never stops the thread.
 */
export type ActorOptions<
  Exports = UntypedClasses,
  Name extends keyof Exports = ClassIn<Exports>,
> = CommonOptions<ExportName<Exports>> & {
  /** The file that exports the class: a file URL, or a path from the working directory. */
  module: URL | string
} & (Name extends unknown
    ? {
        /** The name under which `module` exports the class. */
        name: Name
      } & ConstructorArgs<Exports[Name]>
    : never)

/**
 * One instance of a class, on a thread of its own. Targets are its methods' names.
 * If the thread dies, every later call fails: the actor never comes back with empty state.
 *
 * @example
 * const account = new Actor<typeof import('./bank.js'), 'Account'>({
 *   module: './bank.js',
 *   name: 'Account',
 *   args: [100],
 * })
 * await account.run('withdraw', [70])
 */
export class Actor<
  Exports = UntypedClasses,
  Name extends keyof Exports = ClassIn<Exports>,
> extends Callable<Methods<Exports[Name]>, false> {
  readonly #control: Control

  /** Starts the thread. `close` calls the instance's `Symbol.asyncDispose` or `Symbol.dispose`. */
  constructor(options: NoInfer<ActorOptions<Exports, Name>>) {
    const [settings, className, args] = actorSettings(options)
    const control = new Control(settings)
    super(control.client)
    this.#control = control
    control.construct(className, args)
  }

  /** Resolves when the instance has been constructed. */
  ready(): Promise<void> {
    return this.#control.ready()
  }

  /** Resolves when the queue has a place, which this thread's next call is then sure of. */
  room(options?: RoomOptions): Promise<void> {
    return this.#control.room(options)
  }

  /** What it is doing now, and has done so far. */
  stats(options?: StatsOptions): PoolStats {
    return this.#control.stats(options)
  }

  /** Refuses new calls, lets accepted ones finish, and disposes of the instance. */
  close(options?: CloseOptions): Promise<void> {
    return this.#control.close(options)
  }

  /** Closes, at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}
