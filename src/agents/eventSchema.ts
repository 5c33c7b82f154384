import * as z from 'zod';

type Lenient<Shape extends Record<string, z.ZodType>> = { [Key in keyof Shape]?: z.output<Shape[Key]> };

/** An object in a CLI's stream. CLIs change, so a field of an unexpected shape counts as absent. */
export function lenient<Shape extends Record<string, z.ZodType>>(shape: Shape): z.ZodType<Lenient<Shape>> {
  const fields = Object.entries(shape).map(([key, schema]) => [key, schema.optional().catch(undefined)]);
  return z.object(Object.fromEntries(fields)) as z.ZodType<Lenient<Shape>>;
}
