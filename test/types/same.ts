type Equal<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false

/** Compiles only where two types are the same. */
export declare function same<Expected>(): <Actual>(
  actual: Actual,
  ...wrong: Equal<Actual, Expected> extends true ? [] : [never]
) => void
