#version 450
layout(location = 0) out vec4 colour;

void main()
{
	vec2 point = gl_FragCoord.xy / 30;
	for (int i = 0; i < 16; i++)
		point += sin(point.yx) / 8;
	colour = vec4(fract(point), 0.5, 0.5);
}
